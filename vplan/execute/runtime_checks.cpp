#include "vplan/execute/runtime_checks.h"

#include <map>

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

constexpr std::int64_t kNoLimit = -1;

/// `lower < upper`, of which one side is invariant and the other moves by `stride` in each iteration.
struct Comparison {
  ValueId lower;
  ValueId upper;
  bool lower_moves = false;
  std::int64_t stride = 0;

  bool closes() const { return (stride > 0) == lower_moves; }
};

/// So many iterations, or lanes, if a condition holds, and otherwise none.
struct Allowance {
  ValueId count;
  ValueId condition = ValueId::none;
};

/// Each `operator()` gives what one check allows.
class CheckWriter {
 public:
  CheckWriter(const SourceLoop& source, Emitter& out, const ir::Values& initial,
              const std::function<ValueId(ValueId)>& live_in)
      : builder_(out.builder), out_(out), source_(source), function_(source.function), live_in_(live_in) {
    const ir::Values phis = source.phis();
    for (std::size_t k = 0; k < phis.size(); ++k) first_values_[phis[k]] = initial[k];
  }

  Allowance operator()(const check::Holds& check) { return while_holds(check.condition, check.outcome); }
  Allowance operator()(const check::Fits& check) { return while_fits(check.value, check.bits, check.is_signed); }
  Allowance operator()(const check::Apart& check) { return {while_apart(check.first, check.second)}; }
  Allowance operator()(const check::Distance& check) { return {iterations_apart(check.behind, check.ahead)}; }
  Allowance operator()(const check::RowWidth& check) { return width_of_rows(check.width); }
  Allowance operator()(const check::SmallExtent& check) {
    return all_or_none(builder_.binary(Op::ULe, now(check.extent), check::SmallExtent::kLargest));
  }
  Allowance operator()(const check::SmallProduct& check) {
    // Capped, so that the product cannot wrap.
    const auto magnitude = [&](ValueId value) {
      return builder_.binary(Op::UMin, builder_.unary(Op::Abs, now(value)), check.most + 1);
    };
    const ValueId second = check.second == ValueId::none ? builder_.i64(1) : magnitude(check.second);
    return all_or_none(builder_.binary(Op::ULe, builder_.binary(Op::Mul, magnitude(check.first), second), check.most));
  }
  Allowance operator()(const check::Aligned& check) {
    return all_or_none(builder_.binary(Op::Eq, builder_.binary(Op::And, now(check.induction), check.period - 1), 0));
  }
  Allowance operator()(const check::Phase& check) {
    return all_or_none(builder_.binary(Op::Eq, builder_.binary(Op::And, now(check.position), check.period - 1), 0));
  }
  Allowance operator()(const check::FewTrips& check) {
    const ValueId trips = builder_.binary(Op::Sub, now(check.bound), now(check.start));
    return all_or_none(builder_.binary(Op::SLe, builder_.resize(ir::kI64, trips, true), check.most));
  }
  Allowance operator()(const check::WordInBounds& check) {
    const ValueId is_inside = builder_.binary(Op::ULt, now(check.subscript), now(check.extent));
    if (check.position == ValueId::none) return all_or_none(is_inside);
    const ValueId position = builder_.resize(ir::kI64, now(check.position), true);
    const ValueId room = builder_.binary(Op::Sub, now(check.extent), now(check.subscript));
    const ValueId words = builder_.binary(Op::UMin, room, ir::kMaxExtent);
    const ValueId passed = builder_.binary(Op::And, position, (1 << check.shift) - 1);
    const ValueId bits = builder_.binary(Op::Sub, builder_.binary(Op::Shl, words, check.shift), passed);
    const ValueId unwrapped = until_wrap(position, 1, function_[check.position].type, true);
    const ValueId holds = builder_.binary(Op::And, is_inside, builder_.binary(Op::SLe, builder_.i64(0), position));
    return {builder_.binary(Op::UMin, bits, unwrapped), holds};
  }

 private:
  /// An invariant or affine value, in the first iteration of the vector code.
  ValueId now(ValueId value) {
    const auto is_known = [&](ValueId operand) {
      return source_.is_invariant(operand) || first_values_.contains(operand);
    };
    const auto known = [&](ValueId operand) {
      return source_.is_invariant(operand) ? live_in_(operand) : first_values_[operand];
    };
    for (ir::Values pending{value}; !pending.empty();) {
      const ValueId next = pending.back();
      if (is_known(next)) {
        pending.pop_back();
        continue;
      }
      const std::span<const ValueId> args = function_.args(next);
      if (const auto missing = std::ranges::find_if_not(args, is_known); missing != args.end()) {
        pending.push_back(*missing);
        continue;
      }
      ir::Inst inst = function_[next];
      std::ranges::transform(args, inst.args.begin(), known);
      first_values_[next] = out_.emit(inst);
    }
    return known(value);
  }

  Allowance all_or_none(ValueId condition) { return {builder_.i64(kNoLimit), condition}; }
  std::int64_t stride_of(ValueId value) const { return *source_.shapes[value].stride; }

  /// How many steps start within `room`, which is at least 1. If it has wrapped to 0, no step is allowed.
  ValueId steps_within(ValueId room, std::int64_t stride) {
    if (stride == 0) return builder_.i64(kNoLimit);
    const ValueId whole = out_.binary(Op::UDiv, builder_.binary(Op::Add, room, -1), builder_.i64(std::abs(stride)));
    return builder_.binary(Op::Add, whole, 1);
  }

  /// How many steps `value` takes without passing `low` or `high`.
  ValueId steps_between(ValueId value, std::int64_t stride, ValueId low, ValueId high) {
    const ValueId gap = stride > 0 ? builder_.binary(Op::Sub, high, value) : builder_.binary(Op::Sub, value, low);
    return steps_within(builder_.binary(Op::Add, builder_.binary(Op::UMin, gap, INT64_MAX), 1), stride);
  }

  /// For how many iterations a condition keeps an outcome. It is invariant, or compares an affine value with an
  /// invariant one: see `is_predictable`.
  Allowance while_holds(ValueId condition, bool outcome) {
    if (source_.is_invariant(condition)) {
      const ValueId holds = now(condition);
      return all_or_none(outcome ? holds : builder_.unary(Op::Not, holds));
    }
    const ir::Inst& test = function_[condition];
    Comparison comparison{.lower = test.args[outcome ? 0 : 1], .upper = test.args[outcome ? 1 : 0]};
    comparison.lower_moves = source_.is_invariant(comparison.upper);
    comparison.stride = stride_of(comparison.lower_moves ? comparison.lower : comparison.upper);
    if (test.op == Op::Eq || test.op == Op::Ne) return {until_equal(comparison)};
    const bool is_inclusive = (test.op == Op::SLe || test.op == Op::ULe) == outcome;
    return while_ordered(comparison, test.op == Op::SLt || test.op == Op::SLe, is_inclusive);
  }

  /// The moving side has a stride of 1 or -1, so it cannot step over the other.
  ValueId until_equal(const Comparison& sides) {
    const ValueId to = now(sides.closes() ? sides.upper : sides.lower);
    const ValueId from = now(sides.closes() ? sides.lower : sides.upper);
    return builder_.resize(ir::kI64, builder_.binary(Op::Sub, to, from), false);
  }

  /// Sides that close stay in order until they meet, and sides that part until the moving one wraps round.
  Allowance while_ordered(const Comparison& sides, bool is_signed, bool is_inclusive) {
    const ValueId low = builder_.resize(ir::kI64, now(sides.lower), is_signed);
    const ValueId high = builder_.resize(ir::kI64, now(sides.upper), is_signed);
    const Op compare = is_signed ? (is_inclusive ? Op::SLe : Op::SLt) : (is_inclusive ? Op::ULe : Op::ULt);
    const ValueId holds = builder_.binary(compare, low, high);
    if (!sides.closes()) {
      const ir::Type type = function_[sides.lower].type;
      return {until_wrap(sides.lower_moves ? low : high, sides.stride, type, is_signed), holds};
    }
    const ValueId room = builder_.binary(Op::Add, builder_.binary(Op::Sub, high, low), is_inclusive ? 1 : 0);
    const ValueId steps = steps_within(room, sides.stride);
    // From 0 up to an extent, the room is 0 exactly when the test fails at once.
    const bool is_never_negative =
        builder_.function().constant(low) == 0 && source_.analyses.ranges[sides.upper].low >= 0;
    return {steps, is_never_negative && std::abs(sides.stride) == 1 ? ValueId::none : holds};
  }

  ValueId until_wrap(ValueId value, std::int64_t stride, ir::Type type, bool is_signed) {
    const std::int64_t highest =
        is_signed ? ir::signed_max(type) : static_cast<std::int64_t>(ir::as_unsigned(type, -1));
    return steps_between(value, stride, builder_.i64(is_signed ? ir::signed_min(type) : 0), builder_.i64(highest));
  }

  Allowance while_fits(ValueId source, int bits, bool is_signed) {
    const ir::Type type = ir::integer_type(bits);
    const ValueId value = builder_.resize(ir::kI64, now(source), is_signed);
    const ValueId fits =
        builder_.binary(Op::Eq, builder_.resize(ir::kI64, builder_.resize(type, value, false), is_signed), value);
    return {until_wrap(value, stride_of(source), type, is_signed), fits};
  }

  ValueId while_apart(ValueId first, ValueId second) {
    const auto while_below = [&](ValueId lower, ValueId upper) {
      const std::int64_t closing =
          std::max<std::int64_t>(stride_of(lower), 0) + std::max<std::int64_t>(-stride_of(upper), 0);
      const ValueId steps = steps_within(builder_.binary(Op::Sub, now(upper), now(lower)), closing);
      return builder_.select(builder_.binary(Op::SLt, now(lower), now(upper)), steps, builder_.i64(0));
    };
    const ValueId below = while_below(first, second);
    return builder_.binary(Op::Or, below, while_below(second, first));
  }

  /// The dependence distance of two subscripts of one stride: how many iterations `first` takes to reach the element
  /// at which `second` is now. No limit if `first` is past it already.
  ValueId iterations_apart(ValueId first, ValueId second) {
    const std::int64_t stride = stride_of(first);
    const ValueId behind = now(stride > 0 ? first : second);
    const ValueId ahead = now(stride > 0 ? second : first);
    const ValueId steps =
        out_.binary(Op::UDiv, builder_.binary(Op::Sub, ahead, behind), builder_.i64(std::abs(stride)));
    return builder_.select(builder_.binary(Op::SLt, behind, ahead), steps, builder_.i64(kNoLimit));
  }

  Allowance width_of_rows(ValueId width) {
    // Far wider rows could wrap around and meet again.
    constexpr std::int64_t kWidest = 1 << 14;
    const ValueId magnitude = builder_.unary(Op::Abs, now(width));
    const bool is_bounded = source_.analyses.ranges[width].within({-ir::kMaxExtent, ir::kMaxExtent});
    return {magnitude, is_bounded ? ValueId::none : builder_.binary(Op::ULe, magnitude, kWidest)};
  }

  ir::Builder& builder_;
  Emitter& out_;
  const SourceLoop& source_;
  const ir::Function& function_;
  const std::function<ValueId(ValueId)>& live_in_;
  std::map<ValueId, ValueId> first_values_;
};

}  // namespace

Limits emit_runtime_checks(const Plan& plan, const SourceLoop& source, Emitter& out, const ir::Values& initial,
                           const std::function<ValueId(ValueId)>& live_in, ir::Join& refused) {
  ir::Builder& builder = out.builder;
  const Skeleton& skeleton = plan.skeleton;
  const auto refuse_if = [&](ValueId condition) {
    refused.arrive_if(condition, {});
    return !builder.reachable();
  };
  CheckWriter writer(source, out, initial, live_in);
  Limits limits{ValueId::none};
  for (const RuntimeCheck& check : plan.checks) {
    const auto [count, condition] = std::visit(writer, check);
    if (condition != ValueId::none && refuse_if(builder.unary(Op::Not, condition))) return limits;
    if (builder.function().constant(count) == kNoLimit) continue;
    if (skeleton.exact_iterations) {
      if (refuse_if(builder.binary(Op::ULt, count, *skeleton.exact_iterations))) return limits;
      continue;
    }
    ValueId& bound = bounds_step(check) ? limits.lanes : limits.iterations;
    bound = bound == ValueId::none ? count : out.binary(Op::UMin, bound, count);
  }
  if (limits.iterations == ValueId::none) limits.iterations = out.i64(skeleton.exact_iterations.value_or(kNoLimit));

  if (refuse_if(builder.binary(Op::ULt, limits.iterations, skeleton.fewest_iterations))) return limits;
  if (limits.lanes != ValueId::none && refuse_if(builder.binary(Op::ULt, limits.lanes, skeleton.shortest_step))) {
    return limits;
  }
  if (skeleton.most_iterations) {
    limits.iterations = builder.binary(Op::UMin, limits.iterations, *skeleton.most_iterations);
  }
  return limits;
}

}  // namespace lanewise::vplan
