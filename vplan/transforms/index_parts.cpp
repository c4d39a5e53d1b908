#include "vplan/transforms/index_parts.h"

namespace lanewise::vplan {

using analysis::Polynomial;
using ir::Op;

IndexParts::IndexParts(const Plan& plan, RecipeId index) : rest(index) {
  while (is_operation(plan[rest], Op::Subscript)) {
    const Link link(plan[rest]);
    (plan[link.subscript].shape.is_uniform() ? shared : differing).push_back(link);
    rest = link.outer;
  }
}

RecipeId sum_of_links(Deriver& derive, RecipeId sum, std::span<const Link> links) {
  for (const Link& link : links) sum = derive.binary(Op::Add, sum, derive.binary(Op::Mul, link.subscript, link.stride));
  return sum;
}

RecipeId add_address(Plan& plan, RecipeId access, RecipeId offset) {
  return plan.insert_before(access, {.kind = RecipeKind::Address,
                                     .element = ir::kI64,
                                     .operands = {plan[access].base(), offset},
                                     .shape = kUniform,
                                     .imm = plan[access].element.bytes()});
}

void make_indexed(Recipe& access, RecipeId address, RecipeId indices) {
  access.kind = access.op == Op::Load ? RecipeKind::Gather : RecipeKind::Scatter;
  access.operands[0] = address;
  access.operands[1] = indices;
  access.imm = 0;
  access.scale = static_cast<std::uint8_t>(access.element.bytes());
}

namespace {

/// A factor of a polynomial: a recipe, perhaps extended.
struct Atom {
  enum Extension : std::uint32_t { kNone, kSigned, kUnsigned, kCount };

  Atom(RecipeId recipe, Extension extension) : recipe(recipe), extension(extension) {}
  explicit Atom(ir::ValueId code)
      : recipe(static_cast<RecipeId>(ir::index_of(code) / kCount)),
        extension(static_cast<Extension>(ir::index_of(code) % kCount)) {}
  Polynomial alone() const {
    return Polynomial::atom(static_cast<ir::ValueId>(ir::index_of(recipe) * kCount + extension));
  }

  RecipeId recipe;
  Extension extension;
};

bool is_arithmetic(const Plan& plan, const Recipe& recipe) {
  return is_operation(recipe, Op::Add) || is_operation(recipe, Op::Sub) || is_operation(recipe, Op::Mul) ||
         (is_operation(recipe, Op::Shl) && plan.constant(recipe.operands[1]));
}

/// The width in which a subscript's arithmetic is done.
int bits_of_arithmetic(const Plan& plan, RecipeId subscript) {
  const Recipe& source = is_extension(plan, plan[subscript]) ? plan[plan[subscript].operands[0]] : plan[subscript];
  return is_arithmetic(plan, source) ? source.element.bits() : 64;
}

/// Modulo 2^bits.
Polynomial expand(const Plan& plan, RecipeId id, int bits, int depth) {
  const Recipe& recipe = plan[id];
  if (const auto constant = plan.constant(id)) return {*constant};
  const auto operand = [&](int k) { return expand(plan, recipe.operands[k], bits, depth - 1); };
  if (is_extension(plan, recipe) && plan[recipe.operands[0]].element.bits() < bits)
    return Atom(recipe.operands[0], recipe.op == Op::SExt ? Atom::kSigned : Atom::kUnsigned).alone();
  if (is_extension(plan, recipe) || is_operation(recipe, Op::Narrow)) return operand(0);

  std::optional<Polynomial> sum;
  if (depth > 0 && is_arithmetic(plan, recipe)) {
    if (recipe.op == Op::Mul) {
      sum = multiply(operand(0), operand(1));
    } else if (recipe.op == Op::Shl) {
      const std::int64_t count = *plan.constant(recipe.operands[1]) & (recipe.element.bits() - 1);
      sum = Polynomial{}.add(operand(0), std::int64_t{1} << count);
    } else {
      sum = operand(0).add(operand(1), recipe.op == Op::Add ? 1 : -1);
    }
  }
  return sum ? *sum : Atom(id, Atom::kNone).alone();
}

}  // namespace

std::optional<Difference> Difference::between(const Plan& plan, const Link& from, const Link& to, bool fit_32_bits) {
  constexpr int kDeepest = 6;
  Difference difference;
  difference.type_ = ir::kI64;
  if (from.subscript == to.subscript) return difference;

  // It is found modulo 2^bits, which tells it exactly if both subscripts lie in the lower half of that range.
  const int bits = std::min(bits_of_arithmetic(plan, from.subscript), bits_of_arithmetic(plan, to.subscript));
  difference.type_ = ir::integer_type(bits);
  const auto is_small = [&](const Link& link) {
    const std::int64_t highest = std::min(plan[link.subscript].range.high, plan[link.extent].range.high);
    return highest <= ir::signed_max(difference.type_) || (fit_32_bits && bits == 32);
  };
  if (!is_small(from) || !is_small(to)) return std::nullopt;

  difference.sum_ = expand(plan, to.subscript, bits, kDeepest) - expand(plan, from.subscript, bits, kDeepest);
  for (const analysis::Term& term : difference.sum_.terms) {
    for (ir::ValueId factor : term.factors) {
      if (factor != ir::ValueId::none && !plan[Atom(factor).recipe].shape.is_uniform()) return std::nullopt;
    }
  }
  return difference;
}

std::optional<std::int64_t> Difference::constant() const {
  return sum_.terms.empty() ? std::optional(ir::canonical(type_, sum_.constant)) : std::nullopt;
}

RecipeId Difference::derive(Plan& plan, Deriver& derive) const {
  if (const auto known = constant()) return plan.add_constant(ir::kI64, *known);
  RecipeId sum = plan.add_constant(type_, ir::canonical(type_, sum_.constant));
  for (const analysis::Term& term : sum_.terms) {
    RecipeId product = plan.add_constant(type_, ir::canonical(type_, term.coefficient));
    for (ir::ValueId factor : term.factors) {
      if (factor == ir::ValueId::none) break;
      const Atom atom(factor);
      product = derive.binary(Op::Mul, derive.resized(atom.recipe, type_, atom.extension == Atom::kSigned), product);
    }
    sum = derive.binary(Op::Add, product, sum);
  }
  return derive.resized(sum, ir::kI64, true);
}

}  // namespace lanewise::vplan
