#include "jit/x86/select/disjunctions.h"

#include "jit/x86/select/masks.h"

namespace lanewise::jit {
namespace {

/// Keeps the work for each `or` constant.
constexpr std::size_t kMostTerms = 4;

}  // namespace

Mask Disjunctions::compare(ir::ValueId id, Op op, Type type, Value x, Value y) {
  const Mask mask = Arithmetic(builder_, type).compare(op, x, y);
  const bool has_extrema = type.is_integer() && (type.bits() < 64 || builder_.is_avx512());
  const bool is_ordering = (op != Op::Eq && op != Op::Ne) || builder_.is_constant(y, 0);
  if (has_extrema && is_ordering) terms_[id].push_back({mask, op, type, {x, y}});
  return mask;
}

Mask Disjunctions::either(ir::ValueId id, const Operand& a, const Operand& b) {
  Terms terms = terms_of(a);
  bool has_merged = false;
  for (const Term& other : terms_of(b)) {
    const bool merges = std::ranges::any_of(terms, [&](Term& term) { return merge(term, other); });
    if (!merges) terms.push_back(other);
    has_merged |= merges;
  }
  if (terms.size() <= kMostTerms) terms_[id] = terms;
  if (!has_merged) return mask_logic(builder_, Op::Or, a.mask, b.mask);
  Mask result = terms[0].mask;
  for (std::size_t k = 1; k < terms.size(); ++k) result = mask_logic(builder_, Op::Or, result, terms[k].mask);
  return result;
}

Disjunctions::Terms Disjunctions::terms_of(const Operand& operand) const {
  const auto found = operand.is_private ? terms_.find(operand.id) : terms_.end();
  return found != terms_.end() ? found->second : Terms{Term{operand.mask}};
}

/// Makes `term` stand for both, if they compare alike with one bound.
bool Disjunctions::merge(Term& term, const Term& other) {
  if (term.op == Op::Poison || term.op != other.op || term.type != other.type) return false;
  const int side = term.operands[1] == other.operands[1] ? 0 : 1;  // Of the operands that differ.
  if (term.operands[1 - side] != other.operands[1 - side]) return false;

  const bool is_signed = term.op == Op::SLt || term.op == Op::SLe;
  const bool wants_least = side == 0 && term.op != Op::Ne;
  const Op extremum = is_signed ? (wants_least ? Op::SMin : Op::SMax) : (wants_least ? Op::UMin : Op::UMax);
  const Arithmetic arithmetic(builder_, term.type);
  term.operands[side] = arithmetic.apply(extremum, term.operands[side], other.operands[side]);
  term.mask = arithmetic.compare(term.op, term.operands[0], term.operands[1]);
  return true;
}

}  // namespace lanewise::jit
