#include "analysis/trip_counts.h"

#include "analysis/analyses.h"
#include "analysis/quotients.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace lanewise::analysis {
namespace {

/// Whether a loop's distance is computed from what the nest around it reads, as the bounds of ragged rows are.
bool depends_on_data(const Analyses& analyses, LoopId loop, const Polynomial& distance) {
  constexpr std::size_t kMostVisited = 48;
  LoopId nest = loop;
  while (analyses.loops[nest].parent != LoopId::none) nest = analyses.loops[nest].parent;
  ir::Values visited;
  const auto visit = [&](ir::ValueId value) {
    if (value == ir::ValueId::none || analyses.evolution.is_invariant(value, nest)) return;
    if (visited.size() < kMostVisited && !visited.contains(value)) visited.push_back(value);
  };
  for (const Term& term : distance.terms) std::ranges::for_each(term.factors, visit);
  for (std::size_t k = 0; k < visited.size(); ++k) {  // NOLINT(modernize-loop-convert): it grows
    const ir::Inst& inst = analyses.function[visited[k]];
    if (inst.op != ir::Op::Phi && !ir::has(inst.op, ir::kPure)) return true;
    std::ranges::for_each(analyses.function.args(inst), visit);
  }
  return false;
}

/// For a loop that takes over the counter of an earlier one, whose bound is its own but for a constant: the mean
/// distance that is left.
std::optional<float> remainder_distance(const Analyses& analyses, LoopId loop) {
  const Guard guard = *analyses.evolution.guard(loop);
  const LoopId earlier = analyses.evolution.carrier(guard.start);
  if (earlier == LoopId::none || analyses.loops.contains(earlier, analyses.loops[loop].header)) return std::nullopt;
  const std::optional<TripCount>& count = analyses.trip_counts[earlier];
  if (!count || !count->exact) return std::nullopt;
  const Guard first = *analyses.evolution.guard(earlier);
  if (first.counter != guard.start || (first.step > 0) != (guard.step > 0)) return std::nullopt;
  const auto gap =
      (analyses.evolution.polynomial(guard.bound) - analyses.evolution.polynomial(first.bound)).as_constant();
  if (!gap) return std::nullopt;

  const auto stride = static_cast<float>(count->stride);
  float overshoot = (stride - 1) / 2;  // Of the earlier loop, past its bound.
  if (count->constant)
    overshoot = static_cast<float>(*count->constant) * stride - static_cast<float>(count->distance.constant);
  return std::max(0.0F, static_cast<float>(*gap) * (guard.step > 0 ? 1.0F : -1.0F) - overshoot);
}

/// Whether a pass has made it of some iterations of the loop around it, in the hope that they are many.
bool is_stretch_of_parent(const Analyses& analyses, LoopId loop) {
  const std::int32_t own = analyses.function[analyses.loops[loop].header].source_loop;
  return own >= 0 && analyses.function[analyses.loops[analyses.loops[loop].parent].header].source_loop == own;
}

/// For a loop over what is left after whole groups, as in `n / 4 * 4..n`: the mean distance.
std::optional<float> distance_past_groups(const Analyses& analyses, const Polynomial& distance) {
  const auto [rest, group] = without_rounding(analyses.function, distance);
  if (group > 0 || !rest.terms.empty()) return std::nullopt;
  return std::max(0.0F, static_cast<float>(rest.constant) + static_cast<float>(-group - 1) / 2);
}

}  // namespace

const std::optional<TripCount>& TripCounts::operator[](LoopId loop) const {
  if (!cache_[loop].computed) cache_[loop] = {true, compute(loop)};
  return cache_[loop].count;
}

bool TripCounts::has_other_exits(LoopId loop) const {
  for (ir::BlockId id : loops_[loop].blocks) {
    const ir::Block& block = function_[id];
    if (id == loops_[loop].header || block.terminator != ir::Terminator::Branch) continue;
    for (int side = 0; side < 2; ++side) {
      const ir::BlockId target = block.targets[side];
      const bool never_taken = function_.constant(block.condition) == side;
      if (!never_taken && !loops_.contains(loop, target) && function_[target].terminator != ir::Terminator::Fail) {
        return true;
      }
    }
  }
  return false;
}

std::optional<TripCount> TripCounts::compute(LoopId loop) const {
  const auto guard = evolution_.guard(loop);
  if (!guard) return std::nullopt;
  const bool cannot_skip_bound = std::abs(guard->step) == 1 && !guard->inclusive;
  if (!cannot_skip_bound && !ranges_.never_wraps(*guard)) return std::nullopt;

  const ir::ValueId low = guard->step > 0 ? guard->start : guard->bound;
  const ir::ValueId high = guard->step > 0 ? guard->bound : guard->start;
  TripCount count{evolution_.polynomial(high) - evolution_.polynomial(low), std::abs(guard->step),
                  !has_other_exits(loop)};
  count.distance.add(guard->inclusive ? 1 : 0);

  // The difference is right only modulo the width, so a constant counts only if neither end can have wrapped.
  const Interval limits = Interval::of(function_[guard->counter].type);
  const auto fits = [&](ir::ValueId end) {
    const auto range = ranges_.of(evolution_.polynomial(end));
    return range && range->within({guard->is_signed ? limits.low : 0, limits.high});
  };
  if (const auto distance = count.distance.as_constant();
      distance && !count.distance.wrapped && fits(low) && fits(high)) {
    count.constant = *distance <= 0 ? 0 : (*distance - 1) / count.stride + 1;
  }
  return count;
}

void TripCounts::verify() const {
  const Analyses fresh(function_);
  for (LoopId loop : loops_.all().ids()) {
    const ir::BlockId header = loops_[loop].header;
    if (!is_cached(loop) || !fresh.dominators.reachable(header)) continue;
    const LoopId same = fresh.loops.innermost(header);
    const bool still_repeats = same != LoopId::none && fresh.loops[same].header == header;
    if (still_repeats && cache_[loop].count != fresh.trip_counts[same]) {
      throw ir::VerifyError("the cached trip count of the loop at " + ir::name_of(header) + " is stale");
    }
  }
}

float expected_trips(const Analyses& analyses, LoopId loop) {
  constexpr float kOutermost = 1024;
  constexpr float kInner = 96;
  constexpr float kStretch = 256;
  constexpr float kDataDependent = 16;
  // A loop over large blocks is written for inputs that have many of them.
  constexpr std::int64_t kLargestStride = 8;
  const bool is_outermost = analyses.loops[loop].parent == LoopId::none;
  const std::optional<TripCount>& count = analyses.trip_counts[loop];
  if (!count || !count->exact)
    return is_outermost ? kOutermost : is_stretch_of_parent(analyses, loop) ? kStretch : kDataDependent;
  if (count->constant) return static_cast<float>(*count->constant);
  std::optional<float> left = remainder_distance(analyses, loop);
  if (!left) left = distance_past_groups(analyses, count->distance);
  if (left) return *left / static_cast<float>(count->stride);

  constexpr std::int64_t kLongestBorder = 16;
  if (const auto range = analyses.ranges.of(count->distance); range && range->high <= kLongestBorder) {
    return static_cast<float>(std::max<std::int64_t>(range->high, 0)) / static_cast<float>(count->stride);
  }

  const bool is_our_own = analyses.function[analyses.loops[loop].header].hints.is_arranged;
  const auto stride = static_cast<float>(is_our_own ? count->stride : std::min(count->stride, kLargestStride));
  if (is_outermost) return kOutermost / stride;
  if (depends_on_data(analyses, loop, count->distance)) return kDataDependent / stride;
  const auto is_counter = [&](const Term& term) {
    const LoopId outer = analyses.evolution.carrier(term.factors[0]);
    return outer != LoopId::none && analyses.loops.contains(outer, analyses.loops[loop].header) && term.is_linear() &&
           std::abs(term.coefficient) == 1;
  };
  // The rows of a triangle are half as long.
  return kInner / stride / (std::ranges::any_of(count->distance.terms, is_counter) ? 2.0F : 1.0F);
}

}  // namespace lanewise::analysis
