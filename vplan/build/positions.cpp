#include "vplan/build/positions.h"

#include <algorithm>

namespace lanewise::vplan {
namespace {

using analysis::Interval;
using analysis::KnownRange;
using analysis::LoopId;
using ir::Op;
using ir::ValueId;

/// Each round finds the ranges of the whole function.
constexpr std::size_t kLargestFunction = 2000;
constexpr int kMostRounds = 4;

class PositionFinder {
 public:
  PositionFinder(const SourceLoop& source, LoopId inner)
      : source_(source), analyses_(source.analyses), function_(analyses_.function), inner_(inner) {}

  std::vector<KnownRange> run(RuntimeChecks& checks) {
    ir::Values phis = phis_of(function_, analyses_.loops[inner_].header);
    phis.erase_if([&](ValueId phi) {
      return function_[phi].type != ir::kI64 || !source_.shapes[phi].is_varying() ||
             analyses_.evolution.induction(phi) || analyses_.ranges[phi].fits_signed(32);
    });
    if (phis.empty() || function_.insts.size() > kLargestFunction) return {};
    for (ValueId phi : phis) assume_extents_in(function_[phi].args[0], 2);
    assume_checks_pass();

    std::vector<KnownRange> ranges = settle(phis);
    std::erase_if(ranges, [](const KnownRange& range) { return !range.interval.fits_signed(32); });
    for (ValueId extent : ranges.empty() ? ir::Values{} : extents_) checks.add(check::SmallExtent{extent});
    return ranges;
  }

 private:
  bool is_extent(ValueId value) const {
    return function_[value].op == Op::Argument && (function_[value].flags & ir::kExtent) != 0;
  }

  void assume_extents_in(ValueId value, int depth) {
    if (is_extent(value) && !extents_.contains(value)) {
      extents_.push_back(value);
      assumed_.push_back({value, {0, check::SmallExtent::kLargest}});
    }
    if (depth == 0 || !ir::has(function_[value].op, ir::kLanewise)) return;
    for (ValueId arg : function_.args(value)) assume_extents_in(arg, depth - 1);
  }

  /// What reaches the next iteration has passed every check on the way there.
  void assume_checks_pass() {
    for (ir::BlockId id : analyses_.loops[inner_].blocks) {
      const ir::Block& block = function_[id];
      if (block.terminator != ir::Terminator::Branch || !analyses_.always_runs(id, inner_)) continue;
      const ir::Inst& test = function_[block.condition];
      if (test.op != Op::ULt || analyses_.loops.contains(inner_, block.targets[1]) || !is_extent(test.args[1]))
        continue;
      const ValueId index = test.args[0];
      if (analyses_.evolution.is_invariant(index, inner_) || analyses_.evolution.carrier(index) != LoopId::none)
        continue;
      assume_extents_in(test.args[1], 0);
      assumed_.push_back({index, {0, check::SmallExtent::kLargest - 1}});
    }
  }

  /// Widens the ranges from those of the first values until the next values stay within them.
  std::vector<KnownRange> settle(const ir::Values& phis) const {
    std::vector<KnownRange> known = assumed_;
    const analysis::Ranges first(function_, analyses_.evolution, known);
    for (ValueId phi : phis) known.push_back({phi, first[function_[phi].args[0]]});
    const auto guesses = std::span(known).last(phis.size());

    for (int round = 0; round < kMostRounds; ++round) {
      const analysis::Ranges ranges(function_, analyses_.evolution, known);
      bool is_settled = true;
      for (KnownRange& guess : guesses) {
        const Interval next = ranges[function_[guess.value].args[1]];
        is_settled &= next.within(guess.interval);
        guess.interval = hull(guess.interval, next);
      }
      if (is_settled) return {guesses.begin(), guesses.end()};
    }
    return {};
  }

  const SourceLoop& source_;
  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId inner_;
  ir::Values extents_;
  std::vector<KnownRange> assumed_;
};

}  // namespace

std::vector<KnownRange> find_small_positions(const SourceLoop& source, LoopId inner, RuntimeChecks& checks) {
  return PositionFinder(source, inner).run(checks);
}

}  // namespace lanewise::vplan
