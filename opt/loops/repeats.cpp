#include "opt/loops/repeats.h"

#include "opt/loops/body_parts.h"
#include "opt/loops/moves.h"
#include "opt/loops/rewriter.h"
#include "opt/loops/totals.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using Condition = Repeats::Condition;

constexpr std::int64_t kMostRepeats = 16;

/// Tells whether a body is `copies` copies of its first part, each moved on by that fraction of an iteration.
class Matcher : public MoveMatcher {
 public:
  Matcher(const analysis::Analyses& analyses, const Repeats& body, int copies)
      : MoveMatcher(analyses, body.loop, copies), body_(body), first_{body.loop, copies} {}

  std::optional<Repeats> run() {
    const auto copies = static_cast<std::size_t>(first_.copies);
    if (body_.exits.size() % copies != 0 || body_.terms.size() % copies != 0) return std::nullopt;
    first_.exits.append(std::span(body_.exits).first(body_.exits.size() / copies));
    if (!match_exits() || !match_stores() || !match_terms()) return std::nullopt;
    return std::move(first_);
  }

 private:
  bool is_moved_specially(ValueId a, ValueId b, int copy) override {
    if (function_[a].op == Op::Load) return is_same_operation(a, b, copy) && may_load(a, 0) && may_load(b, copy);
    const ir::Values choice = as_select(analyses_, a);
    return !choice.empty() && are_moved(choice, as_select(analyses_, b), copy);
  }
  bool is_moved_condition(Condition a, Condition b, int copy) {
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
      if (!is_moved_condition(body_.exits[k % each], body_.exits[k], static_cast<int>(k / each))) return false;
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
      if (!is_same_operation(siblings[0], store, copy)) return false;
    }
    return true;
  }

  bool match_terms() {
    std::vector<Repeats::Term> left = body_.terms;
    std::vector<ir::Values> pools;
    for (std::size_t k = 0; k < left.size();) {
      std::vector<Repeats::Term> rest = left;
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
  ir::Values take_copies(const Repeats::Term& first, std::vector<Repeats::Term>& terms) {
    ir::Values phis{first.phi};
    for (int copy = 1; copy < first_.copies; ++copy) {
      const auto is_copy = [&](const Repeats::Term& term) {
        return function_[term.fold].op == function_[first.fold].op &&
               is_moved_condition(first.condition, term.condition, copy) &&
               are_moved(first.operands, term.operands, copy);
      };
      auto found = std::ranges::find_if(
          terms, [&](const Repeats::Term& term) { return term.phi == first.phi && is_copy(term); });
      if (found == terms.end()) found = std::ranges::find_if(terms, is_copy);
      if (found == terms.end()) return {};
      if (!phis.contains(found->phi)) phis.push_back(found->phi);
      terms.erase(found);
    }
    return phis;
  }

  const Repeats& body_;
  Repeats first_;
};

/// Whether running an iteration again, after some of it has run, takes the same exit to the same effect.
bool may_run_again(const analysis::Analyses& analyses, const Repeats& body) {
  if (body.stores.empty() && body.terms.empty()) return !body.exits.empty();
  // No load meets a store, and what a failing call has stored does not matter.
  return !body.terms.empty() && analyses.trip_counts[body.loop]->exact && sole_exit(analyses, body.loop);
}

}  // namespace

std::optional<Repeats> find_repeats(const analysis::Analyses& analyses, LoopId loop) {
  const std::int64_t stride = common_stride(analyses, loop);
  if (stride < 2) return std::nullopt;
  const std::optional<Repeats> body = take_apart(analyses, loop);
  if (!body || !may_run_again(analyses, *body)) return std::nullopt;
  for (std::int64_t copies = std::min(stride, kMostRepeats); copies > 1; --copies) {
    if (stride % copies != 0) continue;
    if (auto repeats = Matcher(analyses, *body, static_cast<int>(copies)).run()) return repeats;
  }
  return std::nullopt;
}

}  // namespace lanewise::opt
