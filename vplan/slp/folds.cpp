#include "vplan/slp/folds.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr std::size_t kFewestTerms = 4;
constexpr std::size_t kMostTerms = 64;

/// The spare lanes of a pack are cleared or left as copies, and a product could do with neither.
bool may_regroup(const ir::Inst& inst) {
  if (inst.op == Op::FAdd) return (inst.flags & ir::kFast) != 0;
  return ir::has(inst.op, ir::kAssociates) && inst.op != Op::Mul && !inst.type.is_bool();
}

bool is_only_compared_with_zero(const StraightCode& code, ValueId root) {
  const ir::Function& function = code.function;
  // This walks the whole function, since a use may follow the loop.
  constexpr std::size_t kLargestFunction = 4000;
  if (function.insts.size() > kLargestFunction) return false;
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& user = function[value];
      if (std::ranges::count(function.args(user), root) == 0) continue;
      if ((user.op != Op::Eq && user.op != Op::Ne) || function.constant(user.args[1]) != 0) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Fold> find_folds(const StraightCode& code) {
  const ir::Function& function = code.function;
  std::vector<int> uses(code.values.size());
  for (ValueId value : code.values) {
    for (ValueId arg : function.args(value)) {
      if (code.contains(arg)) ++uses[code.position_of(arg)];
    }
  }
  std::vector<Fold> folds;
  std::vector<bool> is_link(code.values.size());
  for (std::size_t position = code.values.size(); position-- > 0;) {
    const ValueId root = code.values[position];
    if (is_link[position] || !may_regroup(function[root])) continue;
    Fold fold{root, {}};
    for (Values pending(function.args(root)); !pending.empty();) {
      const ValueId value = pending.back();
      pending.pop_back();
      if (resemble(function, root, value) && code.in_one_stretch(root, value) && uses[code.position_of(value)] == 1) {
        is_link[code.position_of(value)] = true;
        pending.append(function.args(value));
      } else {
        fold.terms.push_back(value);
      }
    }
    if (fold.terms.size() < kFewestTerms || fold.terms.size() > kMostTerms) continue;
    std::ranges::sort(fold.terms, {}, [&](ValueId term) { return std::pair(code.position_of(term), term); });
    fold.is_only_tested = function[root].op == Op::Or && is_only_compared_with_zero(code, root);
    folds.push_back(std::move(fold));
  }
  return folds;
}

void add_seeds(const StraightCode& code, const Fold& fold, std::vector<Values>& seeds) {
  for (Values rest = fold.terms; rest.size() >= kFewestTerms;) {
    Values alike;
    rest.erase_if([&, first = rest[0]](ValueId term) {
      const bool is_alike = term == first || (code.in_one_stretch(first, term) && resemble(code.function, first, term));
      if (is_alike) alike.push_back(term);
      return is_alike;
    });
    if (alike.size() >= kFewestTerms) seeds.push_back(alike);
  }
}

void take_packs(std::span<const Pack> packs, Fold& fold) {
  for (int index = 0; index < std::ssize(packs); ++index) {
    const Pack& pack = packs[index];
    if (pack.kind == Pack::Kind::BuildVector || pack.kind == Pack::Kind::Permuted) continue;
    if (!std::ranges::all_of(pack.lanes, [&](ValueId lane) { return std::ranges::count(fold.terms, lane) == 1; }))
      continue;
    fold.terms.erase_if([&](ValueId term) { return pack.lanes.contains(term); });
    fold.packs.push_back(index);
  }
  std::ranges::sort(fold.packs, {}, [&](int index) { return std::pair(-std::ssize(packs[index].lanes), index); });
}

}  // namespace lanewise::vplan
