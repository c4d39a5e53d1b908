#include "opt/loops/repeats.h"

#include <numeric>

#include "opt/loops/body_parts.h"
#include "opt/loops/rewriter.h"
#include "opt/loops/totals.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using Condition = Repeats::Condition;
using Term = Repeats::Term;

constexpr std::int64_t kMostCopies = 16;
constexpr std::int64_t kLargestStride = 1 << 20;
constexpr int kMostComparisons = 4000;

/// Tells whether a body is `copies` copies of its first part, each moved on by that fraction of an iteration.
class Matcher {
 public:
  Matcher(const analysis::Analyses& analyses, const Repeats& body, int copies)
      : analyses_(analyses), function_(analyses.function), body_(body), first_{body.loop, copies} {}

  std::optional<Repeats> run() {
    const auto copies = static_cast<std::size_t>(first_.copies);
    if (body_.exits.size() % copies != 0 || body_.terms.size() % copies != 0) return std::nullopt;
    first_.exits.append(std::span(body_.exits).first(body_.exits.size() / copies));
    if (!match_exits() || !match_stores() || !match_terms()) return std::nullopt;
    return std::move(first_);
  }

 private:
  /// Whether `b` is what `a` would be, so many copies later.
  bool is_moved(ValueId a, ValueId b, int copy) {
    if (a == ValueId::none || b == ValueId::none) return a == b;
    const ir::Inst& left = function_[a];
    const ir::Inst& right = function_[b];
    if (left.type != right.type || --budget_ < 0) return false;
    if (analyses_.evolution.is_invariant(a, body_.loop)) return a == b;
    if (const std::optional<std::int64_t> stride = position_stride(analyses_, body_.loop, a)) {
      const auto distance = (analyses_.evolution.polynomial(b) - analyses_.evolution.polynomial(a)).as_constant();
      return *stride % first_.copies == 0 && distance == *stride / first_.copies * copy;
    }
    if (const ir::Values choice = as_select(analyses_, a); !choice.empty()) {
      return are_moved(choice, as_select(analyses_, b), copy);
    }
    const bool is_alike =
        left.op == right.op && left.imm == right.imm && left.array == right.array && left.flags == right.flags;
    if (!is_alike || left.op == Op::Phi) return false;
    if (left.op == Op::Load && !(may_load(a, 0) && may_load(b, copy))) return false;
    if (are_moved(function_.args(left), function_.args(right), copy)) return true;
    return ir::has(left.op, ir::kCommutes) &&
           are_moved(function_.args(left), std::array{right.args[1], right.args[0]}, copy);
  }

  bool are_moved(std::span<const ValueId> a, std::span<const ValueId> b, int copy) {
    return std::ranges::equal(a, b, [&](ValueId left, ValueId right) { return is_moved(left, right, copy); });
  }
  bool is_moved(Condition a, Condition b, int copy) {
    return a.outcome == b.outcome && is_moved(a.value, b.value, copy);
  }

  /// It must not rely on the exits of later copies, nor meet a store.
  bool may_load(ValueId load, int copy) const {
    const auto meets = [&](ValueId store) { return storage_of(store) == storage_of(load); };
    if (std::ranges::any_of(body_.stores, meets)) return false;
    return has_passed_few_exits(load, copy);
  }
  bool has_passed_few_exits(ValueId access, int copy) const {
    std::size_t passed = 0;
    for (BlockId block : analyses_.loops[body_.loop].blocks) {
      if (block == function_[access].block) break;
      const auto leaves = [&](BlockId target) { return !analyses_.loops.contains(body_.loop, target); };
      if (analyses_.dominators.reachable(block) && std::ranges::any_of(ir::live_successors(function_, block), leaves))
        ++passed;
    }
    return passed <= 1 + first_.exits.size() * (copy + 1);  // The header's is not listed.
  }
  ir::ArrayId storage_of(ValueId access) const { return function_.info->arrays[function_[access].array].storage; }

  bool match_exits() {
    const std::size_t each = first_.exits.size();
    for (std::size_t k = each; k < body_.exits.size(); ++k) {
      if (!is_moved(body_.exits[k % each], body_.exits[k], static_cast<int>(k / each))) return false;
    }
    return true;
  }

  /// Each copy may store once to an array, so that the order of the stores does not matter.
  bool match_stores() {
    for (ValueId store : body_.stores) {
      ir::Values siblings = body_.stores;
      siblings.erase_if([&](ValueId other) { return storage_of(other) != storage_of(store); });
      const auto copy = static_cast<int>(std::ranges::find(siblings, store) - siblings.begin());
      if (std::ssize(siblings) != first_.copies || !has_passed_few_exits(store, copy)) return false;
      if (copy == 0) first_.stores.push_back(store);
      if (!is_moved(siblings[0], store, copy)) return false;
    }
    return true;
  }

  bool match_terms() {
    std::vector<Term> left = body_.terms;
    std::vector<ir::Values> pools;
    for (std::size_t k = 0; k < left.size();) {
      std::vector<Term> rest = left;
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(k));
      const ir::Values phis = take_copies(left[k], rest);
      if (phis.empty()) {
        ++k;
        continue;
      }
      if (phis.size() > 1 && std::ranges::count(pools, phis) == 0) {
        if (!is_only_total_used(analyses_, body_.loop, phis, joining_op(function_[left[k].fold].op))) return false;
        pools.push_back(phis);
      }
      first_.terms.push_back(left[k]);
      left = std::move(rest);
      k = 0;
    }
    return left.empty();
  }

  static Op joining_op(Op fold) {
    if (fold == Op::Sub) return Op::Add;
    return fold == Op::FSub || fold == Op::Fma ? Op::FAdd : fold;
  }

  /// Removes the later copies of `first` from `terms`. Gives the reductions that all belong to, or none if one is
  /// missing.
  ir::Values take_copies(const Term& first, std::vector<Term>& terms) {
    ir::Values phis{first.phi};
    for (int copy = 1; copy < first_.copies; ++copy) {
      const auto is_copy = [&](const Term& term) {
        return function_[term.fold].op == function_[first.fold].op && is_moved(first.condition, term.condition, copy) &&
               are_moved(first.operands, term.operands, copy);
      };
      auto found =
          std::ranges::find_if(terms, [&](const Term& term) { return term.phi == first.phi && is_copy(term); });
      if (found == terms.end()) found = std::ranges::find_if(terms, is_copy);
      if (found == terms.end()) return {};
      if (!phis.contains(found->phi)) phis.push_back(found->phi);
      terms.erase(found);
    }
    return phis;
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const Repeats& body_;
  Repeats first_;
  int budget_ = kMostComparisons;
};

/// The greatest number that divides the stride of each load, or 1 if some load is not one of a row.
std::int64_t common_stride(const analysis::Analyses& analyses, LoopId loop) {
  std::int64_t common = 0;
  for (BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : analyses.function.insts_of(block)) {
      const ir::Inst& inst = analyses.function[value];
      if (inst.op != Op::Subscript) continue;
      common = std::gcd(common, position_stride(analyses, loop, inst.args[1]).value_or(0));
      if (common == 1) return 1;
    }
  }
  return common;
}

/// Whether running an iteration again, after some of it has run, takes the same exit to the same effect.
bool may_run_again(const analysis::Analyses& analyses, const Repeats& body) {
  if (body.stores.empty() && body.terms.empty()) return !body.exits.empty();
  // No load meets a store, and what a failing call has stored does not matter.
  return !body.terms.empty() && analyses.trip_counts[body.loop]->exact && sole_exit(analyses, body.loop);
}

}  // namespace

std::optional<std::int64_t> position_stride(const analysis::Analyses& analyses, LoopId loop, ValueId value) {
  const ir::Inst& inst = analyses.function[value];
  if (!inst.type.is_integer() || inst.op == Op::Subscript) return std::nullopt;
  const std::optional<std::int64_t> stride = constant_stride(analyses, value, loop);
  return stride && -kLargestStride <= *stride && *stride <= kLargestStride ? stride : std::nullopt;
}

std::optional<Repeats> find_repeats(const analysis::Analyses& analyses, LoopId loop) {
  const std::int64_t stride = common_stride(analyses, loop);
  if (stride < 2) return std::nullopt;
  const std::optional<Repeats> body = take_apart(analyses, loop);
  if (!body || !may_run_again(analyses, *body)) return std::nullopt;
  for (std::int64_t copies = std::min(stride, kMostCopies); copies > 1; --copies) {
    if (stride % copies != 0) continue;
    if (auto repeats = Matcher(analyses, *body, static_cast<int>(copies)).run()) return repeats;
  }
  return std::nullopt;
}

}  // namespace lanewise::opt
