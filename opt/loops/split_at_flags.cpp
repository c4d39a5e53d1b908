#include "opt/loops/split_at_flags.h"

#include "opt/loops/close_counters.h"
#include "opt/loops/flags.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

/// A round takes one flag of a nest. An inner loop that shares it shows its first value only afterwards.
constexpr int kMostFlagRounds = 3;

class FlagSplitter : public RewriterOf<Flag> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Flag& flag, Values initial) override {
    if (!flag.starts_raised) note(flag.loop, Rewrite::SplitAtFlag);
    const Values raised = flag.starts_raised ? initial : copy_until_raised(flag, initial);
    if (!builder_.reachable()) return;
    decided_ = flag.tests;
    Copier::copy_loop(flag.loop, raised);
    decided_ = {};
  }

  /// Goes on after the iteration that raises the flag, and gives the values of the phis there.
  Values copy_until_raised(const Flag& flag, const Values& initial) {
    const std::size_t index = phi_index(flag.phi);
    const ValueId lowered = mapped(source_[flag.phi].args[0]);
    ir::Join raised(builder_);
    const Values phis = open_loop(flag.loop, initial);
    Values values = phis;
    values[index] = lowered;
    set_aside(flag.raising);
    Values next = copy_iteration(flag.loop, values);
    if (builder_.reachable()) {
      const Op differs = source_[flag.phi].type.is_bool() ? Op::Xor : Op::Ne;
      raised.arrive_if(builder_.binary(differs, next[index], lowered), next);
    }
    for (ValueId& value : next) value = without_decided_selects(value);
    close_loop(phis, next);
    raised.arrive(finish_set_aside(flag.loop));
    return raised.start();
  }

  /// After `if found { break }`, `found ? i : i + 1` is the step of a counter.
  ValueId without_decided_selects(ValueId value) {
    while (builder_.reachable() && builder_[value].op == Op::Select) {
      const std::optional<bool> outcome = builder_.outcome(builder_[value].args[0]);
      if (!outcome) break;
      value = builder_[value].args[*outcome ? 1 : 2];
    }
    return value;
  }

  std::optional<bool> outcome_of(ValueId value) const {
    const auto found = std::ranges::find(decided_, value, &Flag::Test::value);
    return found == decided_.end() ? std::nullopt : std::optional(found->outcome);
  }
  ValueId translate(ValueId value) override {
    const std::optional<bool> outcome = outcome_of(value);
    return outcome ? builder_.boolean(*outcome) : Copier::translate(value);
  }
  ValueId phi_output(ValueId phi, ValueId copy) override {
    const std::optional<bool> outcome = outcome_of(phi);
    return outcome ? builder_.boolean(*outcome) : copy;
  }

  std::span<const Flag::Test> decided_;
};

/// Says whether there were any.
bool split_at(Kernel& kernel, std::vector<Flag> (*find)(Kernel&)) {
  if (!rewrite_loops<FlagSplitter>(kernel, find)) return false;
  // A half that never goes round has left phis with one input, which hide constants.
  kernel.replace(copy_with<LoopRewriter>(kernel));
  settle_branches(kernel);
  return true;
}

}  // namespace

void split_at_flags(Kernel& kernel) {
  for (int round = 0; round < kMostFlagRounds; ++round) {
    if (!split_at(kernel, find_flags)) return;
  }
}

void stop_at_answers(Kernel& kernel) {
  if (split_at(kernel, find_answers)) close_counters(kernel);
}

}  // namespace lanewise::opt
