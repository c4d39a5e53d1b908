#include "opt/threads/iterations.h"

namespace lanewise::opt::threads {
namespace {

using ir::Op;

constexpr std::int64_t kMostWork = std::int64_t{1} << 30;
constexpr std::int64_t kTripsIfUnknown = 32;
constexpr std::int64_t kLargestTrustedBound = 1 << 16;
constexpr int kDeepestCounted = 8;

class Estimate {
 public:
  Estimate(ir::Builder& builder, Copier& copier, const analysis::Analyses& analyses, LoopId outer)
      : builder_(builder), copier_(copier), analyses_(analyses), outer_(outer) {}

  ValueId of_iteration(LoopId id) {
    const analysis::Loop& loop = analyses_.loops[id];
    std::int64_t own = 1;
    for (BlockId block : loop.blocks) {
      if (analyses_.loops.innermost(block) != id || analyses_.function[block].cold) continue;
      for (ValueId value : analyses_.function.insts_of(block)) own += ir::weight(analyses_.function[value].op);
    }
    ValueId work = builder_.i64(own);
    for (LoopId child : loop.children) {
      if (analyses_.function[analyses_.loops[child].header].cold || loop.depth == kDeepestCounted) continue;
      const ValueId trips = trips_of(child);
      work = builder_.binary(Op::Add, work, builder_.binary(Op::Mul, trips, of_iteration(child)));
    }
    return builder_.binary(Op::SMax, builder_.binary(Op::UMin, work, kMostWork), 1);
  }

 private:
  ValueId trips_of(LoopId loop) {
    const std::optional<analysis::Guard> guard = analyses_.evolution.guard(loop);
    const std::optional<analysis::TripCount>& count = analyses_.trip_counts[loop];
    if (!guard || !count) return builder_.i64(kTripsIfUnknown);
    const std::int64_t most = count->exact ? kMostWork : kTripsIfUnknown;
    if (count->constant) return builder_.i64(std::min(*count->constant, most));
    if (analyses_.evolution.is_invariant(guard->start, outer_) &&
        analyses_.evolution.is_invariant(guard->bound, outer_)) {
      return builder_.binary(Op::UMin, emit_trip_count(builder_, copier_, *guard), most);
    }
    // Such as min(what is left, a block's size), which is mostly the latter.
    const std::optional<analysis::Interval> distance = analyses_.ranges.of(count->distance);
    const bool is_bounded = distance && distance->high > 0 && distance->high <= kLargestTrustedBound;
    return builder_.i64(is_bounded ? std::min(distance->high / count->stride, most) : kTripsIfUnknown);
  }

  ir::Builder& builder_;
  Copier& copier_;
  const analysis::Analyses& analyses_;
  LoopId outer_;
};

}  // namespace

ValueId emit_trip_count(ir::Builder& builder, Copier& copier, const analysis::Guard& guard) {
  const auto widened = [&](ValueId end) { return builder.resize(ir::kI64, copier.mapped(end), guard.is_signed); };
  const ValueId low = widened(guard.step > 0 ? guard.start : guard.bound);
  const ValueId high = widened(guard.step > 0 ? guard.bound : guard.start);
  const ValueId last_offset = builder.binary(Op::Sub, builder.binary(Op::Sub, high, low), guard.inclusive ? 0 : 1);
  const ValueId count = builder.binary(Op::Add, builder.binary(Op::UDiv, last_offset, std::abs(guard.step)), 1);
  const Op is_below = guard.is_signed ? Op::SLt : Op::ULt;
  const Op is_at_most = guard.is_signed ? Op::SLe : Op::ULe;
  const ValueId runs = builder.binary(guard.inclusive ? is_at_most : is_below, low, high);
  return builder.select(runs, count, builder.i64(0));
}

ValueId counter_after(ir::Builder& builder, Copier& copier, const ir::Function& source, const Counter& counter,
                      ValueId iterations) {
  const ir::Inst& phi = source[counter.phi];
  const ValueId steps = builder.resize(phi.type, iterations, /*is_signed=*/false);
  const ValueId distance = builder.binary(Op::Mul, steps, copier.mapped(counter.step));
  return builder.binary(Op::Add, copier.mapped(phi.args[0]), distance);
}

ValueId emit_work_estimate(ir::Builder& builder, Copier& copier, const analysis::Analyses& analyses, LoopId loop) {
  return Estimate(builder, copier, analyses, loop).of_iteration(loop);
}

}  // namespace lanewise::opt::threads
