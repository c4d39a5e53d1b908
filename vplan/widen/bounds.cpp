#include "vplan/widen/bounds.h"

#include "vplan/widen/evaluate.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr std::int64_t kNoLimit = -1;

class BoundsWriter {
 public:
  BoundsWriter(const Widening& widening, const SourceLoop& source, const std::function<ValueId(ValueId)>& at_start)
      : builder_(widening.builder),
        lowering_(widening.lowering),
        source_(source),
        function_(source.analyses.function),
        at_start_(at_start) {}

  ValueId of(const Limit& limit) {
    switch (limit.kind) {
      case Limit::Kind::Exit:
      case Limit::Kind::Check: return while_holds(limit.first, limit.outcome);
      case Limit::Kind::Fits: return while_fits(limit.first, limit.bits, limit.outcome);
      case Limit::Kind::Small:
        return only_if(builder_.binary(Op::ULe, now(limit.first), kSmallExtent), builder_.i64(kNoLimit));
      case Limit::Kind::Apart: return while_apart(limit.first, limit.second);
      case Limit::Kind::Distance: return lag(limit.first, limit.second);
      case Limit::Kind::Rows: return width_of_rows(limit.first);
      case Limit::Kind::ShortRows: {
        const ValueId length =
            builder_.resize(ir::kI64, builder_.binary(Op::Sub, now(limit.first), now(limit.second)), true);
        return only_if(builder_.binary(Op::SLe, length, limit.bits), builder_.i64(kNoLimit));
      }
      case Limit::Kind::Phase: break;
    }
    const ValueId phase = builder_.binary(Op::And, now(limit.first), limit.bits - 1);
    return only_if(builder_.binary(Op::Eq, phase, 0), builder_.i64(kNoLimit));
  }

 private:
  ValueId now(ValueId value) { return evaluate(function_, value, lowering_, at_start_); }
  std::int64_t stride_of(ValueId value) const { return *source_.shapes[value].stride; }
  ValueId only_if(ValueId condition, ValueId count) { return builder_.select(condition, count, builder_.i64(0)); }

  /// How many steps start within `room`, which is at least 1. If it has wrapped to 0, no step is allowed.
  ValueId steps_within(ValueId room, std::int64_t stride) {
    if (stride == 0) return builder_.i64(kNoLimit);
    const ValueId whole =
        lowering_.binary(Op::UDiv, builder_.binary(Op::Add, room, -1), builder_.i64(std::abs(stride)));
    return builder_.binary(Op::Add, whole, 1);
  }

  /// How many steps `value` takes without passing `low` or `high`.
  ValueId steps_between(ValueId value, std::int64_t stride, ValueId low, ValueId high) {
    const ValueId gap = stride > 0 ? builder_.binary(Op::Sub, high, value) : builder_.binary(Op::Sub, value, low);
    return steps_within(builder_.binary(Op::Add, builder_.binary(Op::UMin, gap, INT64_MAX), 1), stride);
  }

  ValueId while_holds(ValueId condition, bool outcome) {
    if (source_.analyses.evolution.is_invariant(condition, source_.loop)) {
      const ValueId holds = now(condition);
      return only_if(outcome ? holds : builder_.unary(Op::Not, holds), builder_.i64(kNoLimit));
    }
    const ir::Inst& test = function_[condition];
    const ir::Type type = function_[test.args[0]].type;
    const ValueId lower = test.args[outcome ? 0 : 1];
    const ValueId upper = test.args[outcome ? 1 : 0];
    const bool lower_moves = source_.analyses.evolution.is_invariant(upper, source_.loop);
    const std::int64_t stride = stride_of(lower_moves ? lower : upper);
    const bool closes = (stride > 0) == lower_moves;
    if (test.op == Op::Eq || test.op == Op::Ne) {
      const ValueId gap = builder_.binary(Op::Sub, now(closes ? upper : lower), now(closes ? lower : upper));
      return builder_.resize(ir::kI64, gap, false);
    }
    const bool is_signed = test.op == Op::SLt || test.op == Op::SLe;
    const bool is_inclusive = (test.op == Op::SLe || test.op == Op::ULe) == outcome;
    const ValueId low = builder_.resize(ir::kI64, now(lower), is_signed);
    const ValueId high = builder_.resize(ir::kI64, now(upper), is_signed);
    const Op compare = is_signed ? (is_inclusive ? Op::SLe : Op::SLt) : (is_inclusive ? Op::ULe : Op::ULt);
    const ValueId holds = builder_.binary(compare, low, high);
    if (!closes) return only_if(holds, until_wrap(lower_moves ? low : high, stride, type, is_signed));
    const ValueId room = builder_.binary(Op::Add, builder_.binary(Op::Sub, high, low), is_inclusive ? 1 : 0);
    const bool is_never_negative = builder_.function().constant(low) == 0 && source_.analyses.ranges[upper].low >= 0;
    const ValueId steps = steps_within(room, stride);
    return is_never_negative && std::abs(stride) == 1 ? steps : only_if(holds, steps);
  }

  ValueId until_wrap(ValueId value, std::int64_t stride, ir::Type type, bool is_signed) {
    const std::int64_t highest =
        is_signed ? ir::signed_max(type) : static_cast<std::int64_t>(ir::as_unsigned(type, -1));
    return steps_between(value, stride, builder_.i64(is_signed ? ir::signed_min(type) : 0), builder_.i64(highest));
  }

  ValueId while_fits(ValueId source, int bits, bool is_signed) {
    const ir::Type type = ir::integer_type(bits);
    const ValueId value = builder_.resize(ir::kI64, now(source), is_signed);
    const ValueId fits =
        builder_.binary(Op::Eq, builder_.resize(ir::kI64, builder_.resize(type, value, false), is_signed), value);
    return only_if(fits, until_wrap(value, stride_of(source), type, is_signed));
  }

  ValueId while_apart(ValueId first, ValueId second) {
    const auto while_below = [&](ValueId lower, ValueId upper) {
      const std::int64_t closing =
          std::max<std::int64_t>(stride_of(lower), 0) + std::max<std::int64_t>(-stride_of(upper), 0);
      const ValueId steps = steps_within(builder_.binary(Op::Sub, now(upper), now(lower)), closing);
      return only_if(builder_.binary(Op::SLt, now(lower), now(upper)), steps);
    };
    const ValueId below = while_below(first, second);
    return builder_.binary(Op::Or, below, while_below(second, first));
  }

  /// How many iterations after `second` has been somewhere `first` gets there, if it does.
  ValueId lag(ValueId first, ValueId second) {
    const std::int64_t stride = stride_of(first);
    const ValueId behind = now(stride > 0 ? first : second);
    const ValueId ahead = now(stride > 0 ? second : first);
    const ValueId steps =
        lowering_.binary(Op::UDiv, builder_.binary(Op::Sub, ahead, behind), builder_.i64(std::abs(stride)));
    return builder_.select(builder_.binary(Op::SLt, behind, ahead), steps, builder_.i64(kNoLimit));
  }

  ValueId width_of_rows(ValueId width) {
    // Far wider rows could wrap around and meet again.
    constexpr std::int64_t kWidest = 1 << 14;
    const ValueId magnitude = builder_.unary(Op::Abs, now(width));
    const bool is_bounded = source_.analyses.ranges[width].within({-ir::kMaxExtent, ir::kMaxExtent});
    return is_bounded ? magnitude : only_if(builder_.binary(Op::ULe, magnitude, kWidest), magnitude);
  }

  ir::Builder& builder_;
  Lowering& lowering_;
  const SourceLoop& source_;
  const ir::Function& function_;
  const std::function<ValueId(ValueId)>& at_start_;
};

}  // namespace

Bounds emit_bounds(const Widening& widening, const SourceLoop& source,
                   const std::function<ValueId(ValueId)>& at_start) {
  ir::Builder& builder = widening.builder;
  BoundsWriter writer(widening, source, at_start);
  Bounds bounds{ValueId::none};
  for (const Limit& limit : widening.recipes.body.limits) {
    const bool is_on_step = limit.kind == Limit::Kind::Distance || limit.kind == Limit::Kind::Rows;
    ValueId& bound = is_on_step ? bounds.step : bounds.iterations;
    const ValueId value = writer.of(limit);
    if (builder.function().constant(value) == kNoLimit) continue;
    bound = bound == ValueId::none ? value : builder.binary(Op::UMin, bound, value);
  }
  if (bounds.iterations == ValueId::none) bounds.iterations = builder.i64(kNoLimit);
  return bounds;
}

}  // namespace lanewise::vplan
