#include "dsl/check/rules.h"

namespace lanewise::dsl {
namespace {

using enum Domain;

constexpr Rule math(std::string_view name, std::string_view operands = "v") {
  return {.name = name, .operands = operands, .domain = Floats, .kind = ExprKind::Call, .function = name};
}

constexpr Rule with_floats_in(std::string_view function, Rule rule) {
  rule.function = function;
  return rule;
}

constexpr Rule renamed(std::string_view name, Rule rule) {
  rule.name = name;
  return rule;
}

constexpr Rule kMatrixProduct{.name = "@", .operands = "vv", .domain = Numbers, .kind = ExprKind::MatrixProduct};
constexpr Rule kFloorDivide = with_floats_in("floor_divide", {"//", "vv", Numbers, Op::DivFloor});
constexpr Rule kRemainder = with_floats_in("remainder", {"remainder", "vv", Numbers, Op::ModFloor});

/// In the order of their tokens, from `**`.
constexpr Rule kBinaryRules[] = {
    {"**", "vv", Numbers, Op::Power},
    {"*", "vv", Numbers, Op::Multiply},
    kMatrixProduct,
    {"/", "vv", Numbers, Op::Divide},
    kFloorDivide,
    {"%", "vv", Numbers, Op::Remainder},
    {"+", "vv", Numbers, Op::Add},
    {"-", "vv", Numbers, Op::Subtract},
    {"<<", "vk", Integers, Op::ShiftLeft},
    {">>", "vk", Integers, Op::ShiftRight},
    {"&", "vv", Bitwise, Op::And},
    {"^", "vv", Bitwise, Op::Xor},
    {"|", "vv", Bitwise, Op::Or},
    {"==", "vv", Any, Op::Equal, Yields::Bool},
    {"!=", "vv", Any, Op::NotEqual, Yields::Bool},
    {"<", "vv", Numbers, Op::Less, Yields::Bool},
    {"<=", "vv", Numbers, Op::LessEqual, Yields::Bool},
    {">", "vv", Numbers, Op::Greater, Yields::Bool},
    {">=", "vv", Numbers, Op::GreaterEqual, Yields::Bool},
    {.name = "&&", .operands = "vv", .domain = Bool, .kind = ExprKind::LogicalAnd},
    {.name = "||", .operands = "vv", .domain = Bool, .kind = ExprKind::LogicalOr},
};
static_assert(std::size(kBinaryRules) == static_cast<int>(TokenKind::OrOr) - static_cast<int>(TokenKind::StarStar) + 1);

constexpr Rule kNegate{"-", "v", Numbers, Op::Negate};
constexpr Rule kLogicalNot{"!", "v", Bool, Op::Not};
constexpr Rule kBitwiseNot{"~", "v", Bitwise, Op::Not};
constexpr Rule kConditional{.name = "?:", .operands = "cvv", .kind = ExprKind::Conditional};
constexpr Rule kPow = math("pow", "vv");

constexpr std::size_t kPreludeOnly = 2;
constexpr Rule kBuiltinRules[] = {
    {"rarely", "v", Bool, Op::Rarely},
    {"truncate_in_range", "v", Floats, Op::TruncateInRange, Yields::Signed},

    {"min", "vv", Numbers, Op::Min},
    {"max", "vv", Numbers, Op::Max},
    {"clamp", "vvv", Numbers, Op::Clamp},
    {"abs", "v", Numbers, Op::Abs},
    {"where", "cvv", Any, Op::Where},
    {"sqrt", "v", Floats, Op::Sqrt},
    {"fma", "vvv", Floats, Op::Fma},
    {"floor", "v", Floats, Op::Floor},
    {"ceil", "v", Floats, Op::Ceil},
    {"trunc", "v", Floats, Op::Trunc},
    {"round", "v", Floats, Op::Round},
    {"copysign", "vv", Floats, Op::CopySign},
    {"isnan", "v", Floats, Op::IsNan, Yields::Bool},
    {"isinf", "v", Floats, Op::IsInf, Yields::Bool},
    {"isfinite", "v", Floats, Op::IsFinite, Yields::Bool},
    {"to_bits", "v", Floats, Op::Bitcast, Yields::SameBits},
    {"from_bits", "v", FloatBits, Op::Bitcast, Yields::SameBits},
    {"popcount", "v", Integers, Op::Popcount},
    {"clz", "v", Integers, Op::Clz},
    {"ctz", "v", Integers, Op::Ctz},
    {"rotl", "vk", Integers, Op::Rotl},
    {"add_sat", "vv", Integers, Op::AddSat},
    {"sub_sat", "vv", Integers, Op::SubSat},
    {"mul_hi", "vv", Integers, Op::MulHi},
    {"avg", "vv", Integers, Op::Avg},
    {"abs_diff", "vv", Integers, Op::AbsDiff, Yields::Unsigned},
    {"div_floor", "vv", Integers, Op::DivFloor},
    {"mod_floor", "vv", Integers, Op::ModFloor},
    // clang-format off
    math("exp"), math("exp2"), math("expm1"), math("log"), math("log2"), math("log10"), math("log1p"),
    math("sin"), math("cos"), math("tan"), math("asin"), math("acos"), math("atan"), math("atan2", "vv"),
    math("sinh"), math("cosh"), math("tanh"), math("cbrt"), math("hypot", "vv"), math("erf"), math("erfc"), kPow,
    math("asinh"), math("acosh"), math("atanh"), math("nextafter", "vv"),
    // clang-format on
    {"sign", "v", Numbers, Op::Add, Yields::Same, ExprKind::Call, "sign"},
    {"signbit", "v", Floats, Op::Add, Yields::Bool, ExprKind::Call, "signbit"},

    // NumPy's, which on floats differ from ours in NaN or in the sign.
    with_floats_in("maximum", {"maximum", "vv", Numbers, Op::Max}),
    with_floats_in("minimum", {"minimum", "vv", Numbers, Op::Min}),
    with_floats_in("fmax", {"fmax", "vv", Numbers, Op::Max}),
    with_floats_in("fmin", {"fmin", "vv", Numbers, Op::Min}),
    with_floats_in("clip", {"clip", "vvv", Numbers, Op::Clamp}),
    kRemainder,
    renamed("mod", kRemainder),

    // NumPy's names for ours.
    {"absolute", "v", Numbers, Op::Abs},
    {"fabs", "v", Floats, Op::Abs},
    {"rint", "v", Floats, Op::Round},
    {"fmod", "vv", Numbers, Op::Remainder},
    {"power", "vv", Numbers, Op::Power},
    renamed("floor_divide", kFloorDivide),
    renamed("matmul", kMatrixProduct),
    renamed("arcsin", math("asin")),
    renamed("arccos", math("acos")),
    renamed("arctan", math("atan")),
    renamed("arctan2", math("atan2", "vv")),
    renamed("arcsinh", math("asinh")),
    renamed("arccosh", math("acosh")),
    renamed("arctanh", math("atanh")),
};

constexpr ArrayRule kArrayRules[] = {
    {.name = "len", .kind = ExprKind::Length},
    {.name = "cumsum", .kind = ExprKind::RunningSum},
    {.name = "nancumsum", .skips_nan = true, .kind = ExprKind::RunningSum},
    // clang-format off
    {"any", Reduction::Any, Bool},          {"all", Reduction::All, Bool},
    {"sum", Reduction::Sum},                {"nansum", Reduction::Sum, Any, true},
    {"prod", Reduction::Prod},              {"nanprod", Reduction::Prod, Any, true},
    {"mean", Reduction::Mean},              {"nanmean", Reduction::Mean, Any, true},
    {"var", Reduction::Var},                {"nanvar", Reduction::Var, Any, true},
    {"std", Reduction::Std},                {"nanstd", Reduction::Std, Any, true},
    {"min", Reduction::Min, Numbers},       {"nanmin", Reduction::Min, Numbers, true},
    {"max", Reduction::Max, Numbers},       {"nanmax", Reduction::Max, Numbers, true},
    {"argmin", Reduction::ArgMin, Numbers}, {"nanargmin", Reduction::ArgMin, Numbers, true},
    {"argmax", Reduction::ArgMax, Numbers}, {"nanargmax", Reduction::ArgMax, Numbers, true},
    {"amin", Reduction::Min, Numbers},      {"amax", Reduction::Max, Numbers},
    // clang-format on
};

}  // namespace

bool contains(Domain domain, Type type) {
  switch (domain) {
    case Any: return true;
    case Numbers: return type != Type::Bool;
    case Integers: return is_integer(type);
    case Floats: return is_float(type);
    case Bitwise: return !is_float(type);
    case Bool: return type == Type::Bool;
    case FloatBits: return type == Type::U32 || type == Type::U64;
  }
  return false;
}

std::string_view name_of(Domain domain) {
  constexpr std::string_view kNames[] = {"any type",          "numbers", "integers",   "floats",
                                         "integers and bool", "bool",    "u32 and u64"};
  return kNames[static_cast<int>(domain)];
}

Type result_of(const Rule& rule, Type computed_in) {
  const bool is_wide = size_of(computed_in) == 8;
  switch (rule.yields) {
    case Yields::Same: return computed_in;
    case Yields::Bool: return Type::Bool;
    case Yields::Signed: return is_wide ? Type::I64 : Type::I32;
    case Yields::SameBits:
      if (is_float(computed_in)) return is_wide ? Type::U64 : Type::U32;
      return is_wide ? Type::F64 : Type::F32;
    case Yields::Unsigned: {
      constexpr int kSignedToUnsigned = static_cast<int>(Type::U8) - static_cast<int>(Type::I8);
      return is_signed(computed_in) ? static_cast<Type>(static_cast<int>(computed_in) + kSignedToUnsigned)
                                    : computed_in;
    }
  }
  return computed_in;
}

const Rule& unary_rule(TokenKind op) {
  if (op == TokenKind::Minus) return kNegate;
  return op == TokenKind::Bang ? kLogicalNot : kBitwiseNot;
}

const Rule& binary_rule(TokenKind op) {
  return kBinaryRules[static_cast<int>(op) - static_cast<int>(TokenKind::StarStar)];
}

const Rule& conditional_rule() { return kConditional; }
const Rule& pow_rule() { return kPow; }

std::span<const Rule> builtin_rules(bool for_prelude) {
  return std::span(kBuiltinRules).subspan(for_prelude ? 0 : kPreludeOnly);
}

std::span<const ArrayRule> array_rules() { return kArrayRules; }

Type ArrayRule::element_type(Type given) const {
  if (kind == ExprKind::Length || is_float(given)) return given;
  switch (reduction) {
    case Reduction::Sum:
    case Reduction::Prod: return is_unsigned(given) ? Type::U64 : Type::I64;
    case Reduction::Mean:
    case Reduction::Var:
    case Reduction::Std: return Type::F64;
    default: return given;
  }
}

}  // namespace lanewise::dsl
