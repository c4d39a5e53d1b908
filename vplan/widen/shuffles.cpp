// The members of `Lanes` that move values between lanes.

#include <numeric>

#include "vplan/widen/lanes.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using Pattern = ir::SmallVector<std::uint8_t, 64>;

ValueId Lanes::broadcast(ValueId scalar, int lanes) {
  const Type type = builder_.type_of(scalar).with_lanes(lanes);
  return builder_[scalar].op == Op::Poison ? builder_.poison(type) : builder_.op(Op::Broadcast, type, {scalar});
}

ValueId Lanes::ramp(Type type, std::int64_t first, std::int64_t step) {
  ir::SmallVector<std::int64_t, 64> values;
  for (std::uint64_t lane = 0; lane < type.lanes; ++lane) {
    values.push_back(ir::canonical(type, static_cast<std::int64_t>(first + lane * step)));
  }
  return builder_.vector_constant(type, values);
}

ValueId Lanes::shuffle(ValueId a, ValueId b, std::span<const std::uint8_t> pattern) {
  const Type type = builder_.type_of(a);
  if (!type.is_bool()) return builder_.shuffle(a, b, pattern);
  const Type element = ir::integer_type(std::min(32, widening_.target.vector_bytes * 8 / type.lanes));
  const ValueId left = builder_.convert(Op::SExt, element, a);
  const ValueId moved = builder_.shuffle(left, builder_.convert(Op::SExt, element, b), pattern);
  return builder_.binary(Op::SLt, moved, 0);
}

ValueId Lanes::join(ValueId low, ValueId high) {
  const Type type = builder_.type_of(low).with_lanes(2 * builder_.type_of(low).lanes);
  if (low == high && builder_[low].op == Op::Const) return builder_.constant(type, builder_[low].imm);
  if (type.is_bool()) return builder_.op(Op::MaskJoin, type, {low, high});
  Pattern pattern(type.lanes, 0);
  std::iota(pattern.begin(), pattern.end(), 0);
  return builder_.shuffle(low, high, pattern);
}

ValueId Lanes::shift_in(ValueId previous, ValueId current, int distance) {
  const int lanes = builder_.type_of(current).lanes;
  Pattern pattern(lanes, 0);
  std::iota(pattern.begin(), pattern.end(), lanes - distance);
  if (builder_.function().constant(previous) == 0) std::fill_n(pattern.begin(), distance, ir::kZeroLane);
  return shuffle(previous, current, pattern);
}

ValueId Lanes::broadcast_last(ValueId vector) {
  const int lanes = builder_.type_of(vector).lanes;
  return shuffle(vector, vector, Pattern(lanes, static_cast<std::uint8_t>(lanes - 1)));
}

ValueId Lanes::permute(std::span<const ValueId> sources, std::span<const int> from) {
  const int lanes = builder_.type_of(sources[0]).lanes;
  ValueId result = ValueId::none;
  Pattern pattern(from.size(), ir::kAnyLane);
  bool is_shuffled = false;
  for (int source = 0; source < std::ssize(sources); ++source) {
    bool is_used = false;
    for (std::size_t lane = 0; lane < from.size(); ++lane) {
      if (from[lane] < 0 || from[lane] / lanes != source) continue;
      pattern[lane] = static_cast<std::uint8_t>(from[lane] % lanes + (result == ValueId::none ? 0 : lanes));
      is_used = true;
    }
    if (!is_used) continue;
    is_shuffled = result != ValueId::none;
    result = is_shuffled ? shuffle(result, sources[source], pattern) : sources[source];
    for (std::size_t lane = 0; is_shuffled && lane < from.size(); ++lane) {
      if (pattern[lane] != ir::kAnyLane) pattern[lane] = static_cast<std::uint8_t>(lane);
    }
  }
  if (result == ValueId::none) return sources[0];
  return is_shuffled ? result : shuffle(result, result, pattern);
}

ValueId Lanes::window(ValueId low, ValueId high, ValueId start) {
  const ir::Type type = builder_.type_of(low);
  const ir::Type index = ir::integer_type(type.bits());
  const ValueId indices = builder_.binary(ir::Op::Add, ramp(type.with_element(index), 0, 1),
                                          broadcast(builder_.resize(index, start, false), type.lanes));
  return builder_.op(ir::Op::Lookup, type, {indices, low, high});
}

}  // namespace lanewise::vplan
