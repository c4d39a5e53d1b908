#include "analysis/trip_counts.h"

#include "analysis/analyses.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace lanewise::analysis {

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

}  // namespace lanewise::analysis
