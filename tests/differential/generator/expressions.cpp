#include "differential/generator/expressions.h"

#include <algorithm>

#include "differential/generator/accesses.h"

namespace lanewise::generator {
namespace {

Text integer_literal(Draft& draft, const Type& type) {
  const int bits = bits_of(type) - (is_signed(type) ? 1 : 0);
  const std::uint64_t most = ~std::uint64_t{0} >> (64 - bits);
  std::uint64_t magnitude = draft.between(0, 9);
  if (draft.percent(35)) {
    const std::uint64_t power = std::uint64_t{1} << draft.between(0, bits - 1);
    magnitude = draft.random.pick<std::uint64_t>({power, power - 1, most, 100, 255 & most, draft.random.bits() & most});
  }
  if (!is_signed(type) || draft.percent(75)) return std::to_string(magnitude);
  return "-" + std::to_string(magnitude + 1);
}

Text scalar_parameter(Draft& draft, const Type& type) {
  for (const Variable& scalar : draft.scalars) {
    if (scalar.type == type && draft.percent(60)) return scalar.name;
  }
  return draft.scalars.emplace_back(Variable{draft.fresh("a"), type}).name;
}

Text convert(const Draft& draft, const Type& to, const Type& from, const Text& value) {
  return to == from ? value : kept_exact(draft, to, format("{}({})", {to, value}));
}

Text leaf(Draft& draft, const Type& type) {
  std::vector<Variable> visible;
  for (const Scope& scope : draft.scopes) {
    for (const Variable& variable : scope.variables) {
      if (variable.type == type || draft.in_function || draft.percent(25)) visible.push_back(variable);
    }
  }
  if (!visible.empty() && (draft.in_function || draft.percent(45))) {
    const Variable variable = draft.percent(40) ? visible.back() : draft.random.pick(visible);
    return convert(draft, type, variable.type, kept_exact(draft, variable.type, variable.name));
  }
  const std::vector<Loop> loops = draft.loops();
  if (draft.percent(loops.empty() ? 70 : 10)) return scalar_parameter(draft, type);
  if (!loops.empty() && draft.percent(7)) return convert(draft, type, "i64", draft.random.pick(loops).index);
  const Text read = loops.empty() || !draft.has_odd_accesses || draft.percent(80) ? element(draft, type, Use::Read)
                    : draft.percent(70) ? indexed_element(draft, type, Use::Read)
                                        : guarded_read(draft, type);
  const bool may_have_grown = read.find('y') != Text::npos;
  return may_have_grown ? kept_exact(draft, type, read) : read;
}

Text operand(Draft& draft, const Type& type, int depth) {
  return draft.percent(30) ? literal(draft, type) : expression(draft, type, draft.between(0, depth));
}

Text shift_count(Draft& draft, const Type& type, int depth) {
  return draft.percent(65) ? draft.number(0, bits_of(type)) : expression(draft, draft.integer_type(), depth);
}

Text rare_integer(Draft& draft, const Type& type, int depth) {
  const Text a = expression(draft, type, depth);
  switch (draft.between(0, 7)) {
    case 0: return format("{}({})", {draft.one_of({"popcount", "clz", "ctz"}), a});
    case 1: return format("rotl({}, {})", {a, shift_count(draft, type, depth)});
    case 2: return format("{}(abs_diff({}, {}))", {type, a, operand(draft, type, depth)});
    case 3: return format("({} ** {})", {a, draft.number(0, 4)});
    case 4: return format("{}.saturate({}({}))", {type, draft.random.pick(kIntegerTypes), a});
    case 5: return division(draft, type, depth);
    default:
      return format("{}({}, {})",
                    {draft.one_of({"add_sat", "sub_sat", "mul_hi", "avg"}), a, operand(draft, type, depth)});
  }
}

Text integer_expression(Draft& draft, const Type& type, int depth) {
  if (draft.has_rare_operations && draft.percent(45)) return rare_integer(draft, type, depth);
  const Text a = expression(draft, type, depth);
  switch (draft.between(0, 9)) {
    case 0:  // The conversion says that `abs` of an unsigned difference is meant.
      return format(draft.random.pick({"-({1})", "~({1})", "abs({0}({1}))"}), {type, a});
    case 1:
    case 2: return format("({} {} {})", {a, draft.one_of({"<<", ">>", ">>"}), shift_count(draft, type, depth)});
    default: break;
  }
  const char* pattern = draft.percent(85) ? "({} {} {})" : "({2} {1} {0})";
  return format(pattern,
                {a, draft.one_of({"+", "+", "+", "-", "-", "*", "*", "&", "|", "^"}), operand(draft, type, depth)});
}

Text rare_float(Draft& draft, const Type& type, int depth) {
  const Text a = expression(draft, type, depth);
  switch (draft.between(0, 11)) {
    case 0:
    case 1: return format("fma({}, {}, {})", {a, operand(draft, type, depth), operand(draft, type, depth)});
    case 2: return format("copysign({}, max(-inf, {}))", {a, expression(draft, type, depth)});
    case 3: return format("({} ** {})", {a, draft.number(1, 4)});
    case 4: return format("from_bits(to_bits(max(-inf, {})) ^ {})", {a, literal(draft, unsigned_like(type))});
    case 5:
      return format("{}({})", {draft.one_of({"exp",  "exp",   "exp2",  "log",   "log",  "log2", "sin",
                                             "cos",  "expm1", "log10", "log1p", "tan",  "asin", "acos",
                                             "atan", "sinh",  "cosh",  "tanh",  "cbrt", "erf",  "erfc"}),
                               a});
    case 6: {
      const char* pattern =
          draft.random.pick({"pow({}, {})", "hypot({}, {})", "atan2({}, {})", "({} % {})", "({} // {})"});
      if (draft.percent(40)) return format(pattern, {a, operand(draft, type, 0)});
      return format("{}(host_scale({}, {}))", {type, a, expression(draft, "i32", 0)});
    }
    default: return format("{}({})", {draft.one_of({"sqrt", "floor", "ceil", "trunc", "round"}), a});
  }
}

Text float_expression(Draft& draft, const Type& type, int depth) {
  if (draft.is_fast && draft.percent(40)) return format("({} * {})", {leaf(draft, type), operand(draft, type, 0)});
  if (!draft.is_fast && draft.has_rare_operations && draft.percent(35)) return rare_float(draft, type, depth);
  const Text a = expression(draft, type, depth);
  if (draft.percent(10)) return format("{}({})", {draft.one_of({"-", "abs"}), a});
  const Text op = draft.is_fast ? draft.one_of({"+", "-"}) : draft.one_of({"+", "+", "-", "-", "*", "*", "/"});
  const char* pattern = draft.percent(85) ? "({} {} {})" : "({2} {1} {0})";
  return format(pattern, {a, op, operand(draft, type, depth)});
}

/// Mostly a few, and now and then more than fit any short list.
int chain_length(Draft& draft) { return draft.percent(90) ? draft.between(3, 6) : draft.between(7, 24); }

/// Operators without brackets between them. A `fast` kernel only adds, which keeps its floats exact.
Text operator_chain(Draft& draft, const Type& type) {
  Text chain = leaf(draft, type);
  for (int count = draft.is_fast ? 3 : chain_length(draft); count > 1; --count) {
    const Text op = !is_float(type)     ? draft.one_of({"+", "+", "-", "*", "&", "|", "^"})
                    : draft.is_fast     ? draft.one_of({"+", "-"})
                    : draft.percent(97) ? draft.one_of({"+", "+", "-", "*", "/"})
                                        : "//";
    chain += format(" {} {}", {op, leaf(draft, type)});
  }
  return "(" + chain + ")";
}

Text conditional_chain(Draft& draft, const Type& type) {
  Text arms;
  for (int count = chain_length(draft); count > 1; --count) {
    arms += format("{} ? {} : ", {condition(draft, 0), operand(draft, type, 0)});
  }
  return format("({}{})", {arms, leaf(draft, type)});
}

Text comparison(Draft& draft, int depth) {
  const std::vector<Loop> loops = draft.loops();
  const Text relation = draft.one_of({"<", "<", ">", ">", "<=", ">=", "==", "!="});
  if (!draft.in_function && !loops.empty() && draft.percent(10)) {
    const Loop loop = draft.random.pick(loops);
    const char* pattern =
        draft.random.pick({"({0} {1} {2} / 2)", "({0} {1} {3})", "({0} % 2 {1} 0)", "({0} + 1 {1} m)"});
    return format(pattern, {loop.index, relation, loop.extent, draft.number(0, 20)});
  }
  const Type type = draft.any_type();
  if (is_bool(type)) return leaf(draft, type);
  if (!draft.in_function && draft.percent(8)) return format("({} {} 1)", {scalar_parameter(draft, type), relation});
  const Text a = expression(draft, type, depth);
  if (is_float(type) && draft.percent(5)) return format("{}({})", {draft.one_of({"isnan", "isinf", "isfinite"}), a});
  return format("({} {} {})", {a, relation, operand(draft, type, depth)});
}

/// Terms that read arrays are branched around and the others are not, so a chain mixes both.
Text logical_chain(Draft& draft) {
  const Text usual = draft.one_of({"&&", "||"});
  Text chain = comparison(draft, 0);
  for (int count = chain_length(draft); count > 1; --count) {
    chain += format(" {} {}", {draft.percent(85) ? usual : draft.one_of({"&&", "||"}), comparison(draft, 0)});
  }
  return "(" + chain + ")";
}

}  // namespace

Text literal(Draft& draft, const Type& type) {
  if (is_bool(type)) return draft.one_of({"true", "false"});
  if (is_integer(type)) return integer_literal(draft, type);
  if (draft.is_fast || draft.percent(50)) return draft.number(-3, 3);
  return draft.one_of(
      {"0.5", "0.25", "0.1", "-1.5", "1e10", "255", "-0.0", "0.0", "1e-30", "inf", "-inf", "nan", "2.0"});
}

Text invariant(Draft& draft, const Type& type) {
  if (draft.in_function || draft.percent(65)) return literal(draft, type);
  return scalar_parameter(draft, type);
}

Text kept_exact(const Draft& draft, const Type& type, const Text& value) {
  return draft.is_fast && is_float(type) ? format("clamp({}, -3, 3)", {value}) : value;
}

Text expression(Draft& draft, const Type& type, int depth) {
  if (depth == 0) return leaf(draft, type);
  --depth;
  if (is_bool(type)) return condition(draft, depth);
  switch (draft.between(0, 15)) {
    case 0:
      return format("{}({}, {})",
                    {draft.one_of({"min", "max"}), expression(draft, type, depth), operand(draft, type, depth)});
    case 1: {
      const char* pattern = draft.percent(70) ? "({} ? {} : {})" : "where({}, {}, {})";
      return format(pattern, {condition(draft, 0), expression(draft, type, depth), operand(draft, type, depth)});
    }
    case 2:
    case 3: {
      const Type from = draft.percent(90) ? draft.any_type() : "bool";
      return convert(draft, type, from, expression(draft, from, depth + 1 - draft.between(0, 1)));
    }
    case 4:
      if (draft.percent(50)) break;
      return format("clamp({}, {}, {})",
                    {expression(draft, type, depth), operand(draft, type, 0), operand(draft, type, 0)});
    case 5:
      if (draft.percent(60)) break;
      return draft.percent(60) ? operator_chain(draft, type) : conditional_chain(draft, type);
    default: break;
  }
  return is_float(type) ? float_expression(draft, type, depth) : integer_expression(draft, type, depth);
}

Text expression(Draft& draft, const Type& type) {
  return expression(draft, type, draft.random.pick({0, 0, 1, 1, 1, 2, 2, 3}));
}

Text condition(Draft& draft, int depth) {
  if (draft.percent(80)) return comparison(draft, depth);
  if (draft.percent(12)) return logical_chain(draft);
  if (draft.percent(15)) return format("(!{})", {comparison(draft, depth)});
  return format("({} {} {})", {comparison(draft, depth), draft.one_of({"&&", "&&", "||", "||", "&", "|", "^", "=="}),
                               condition(draft, 0)});
}

Text rare_condition(Draft& draft) {
  const Type type = draft.number_type();
  switch (draft.between(0, 5)) {
    case 0: return condition(draft, 1);
    case 1: return format("({} && {})", {condition(draft, 0), rare_condition(draft)});
    case 2: return format("((u8({}) & 31) == {})", {expression(draft, type, 1), draft.number(0, 31)});
    case 3:
      return format("({} > {})", {expression(draft, type, 0), draft.is_fast ? "2" : draft.one_of({"3", "19", "40"})});
    default: return format("({} == {})", {expression(draft, type, 0), invariant(draft, type)});
  }
}

Text division(Draft& draft, const Type& type, int depth) {
  const Text dividend = expression(draft, type, depth);
  const char* form = draft.random.pick(
      {"({} / {})", "({} / {})", "({} % {})", "({} % {})", "({} // {})", "div_floor({}, {})", "mod_floor({}, {})"});
  if (draft.percent(45)) {
    const Text divisor = literal(draft, type);
    return format(form, {dividend, divisor == "0" ? "7" : divisor});
  }
  const Text divisor = !draft.in_function && draft.percent(50) ? scalar_parameter(draft, type) : leaf(draft, type);
  if (draft.may_fail && draft.percent(40)) return format(form, {dividend, divisor});
  if (draft.percent(50)) return format(form, {dividend, format("({} | 1)", {divisor})});
  return format("({} != 0 ? {} : {})", {divisor, format(form, {dividend, divisor}), literal(draft, type)});
}

}  // namespace lanewise::generator
