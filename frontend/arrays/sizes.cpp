#include "frontend/arrays/sizes.h"

#include "analysis/aliasing.h"

namespace lanewise::frontend {

using ir::Op;

ValueId either(Emitter& emit, ValueId a, ValueId b) {
  if (a == ValueId::none || b == ValueId::none) return a == ValueId::none ? b : a;
  return emit.binary(Op::Or, a, b);
}

bool Sizes::are_equal(ValueId a, ValueId b) const {
  a = memory_.plainest(a);
  b = memory_.plainest(b);
  return !emit_.reachable() || analysis::constant_difference(emit_.function(), a, b) == 0;
}

void Sizes::require(ValueId condition, ValueId a, ValueId b, const Mismatch& mismatch) {
  const std::size_t site = kernel_.failures.size();
  emit_.require(condition, {dsl::FailureKind::ShapeMismatch, mismatch.position, mismatch.text}, {a, b});
  if (kernel_.failures.size() == site) return;
  MismatchedShapes& shapes = kernel_.mismatched_shapes;
  const auto place_of = [&](ValueId size) {
    if (size == a || size == b) return size == a ? MismatchedShapes::kFirstReported : MismatchedShapes::kSecondReported;
    return shapes.sizes.add(emit_.function(), size, shown_);
  };
  auto& [first, second] = shapes.by_site[site];
  for (ValueId size : mismatch.first) first.push_back(place_of(size));
  for (ValueId size : mismatch.second) second.push_back(place_of(size));
}

ValueId Sizes::require_equal(ValueId a, ValueId b, const Mismatch& mismatch) {
  if (!are_equal(a, b) && !can_take_as_equal(a, b)) require(emit_.binary(Op::Eq, a, b), a, b, mismatch);
  return emit_.known(b) ? b : memory_.plainest(a);
}

/// A check in the code would not do: the extents in a subscript must be true even where a load is moved above it.
bool Sizes::can_take_as_equal(ValueId a, ValueId b) {
  a = memory_.plainest(a);
  b = memory_.plainest(b);
  if (!memory_.is_plain(a) || !memory_.is_plain(b)) return false;
  if (!ask(emit_.binary(Op::Sub, a, b), 0, 0, ValueId::none, true).value_or(false)) return false;
  memory_.learn_equal(a, b);
  return true;
}

std::optional<bool> Sizes::ask(ValueId size, std::int64_t least, std::int64_t most, ValueId other, bool usual) {
  if (const std::optional<std::int64_t> known = emit_.known(size)) return *known >= least && *known <= most;
  if (variant_.suits_all_sizes) return std::nullopt;
  SizeGuards& all = kernel_.guards;
  SizeGuards::Question question{all.sizes.add(emit_.function(), size, guarded_), CallSizes::kUnknown, least, most};
  if (question.size == CallSizes::kUnknown) return std::nullopt;
  if (other != ValueId::none) question.other = all.sizes.add(emit_.function(), other, guarded_);

  bool answer = usual;
  if (variant_.example != nullptr) {
    all.sizes.evaluate(variant_.example, in_example_);
    answer = question.answer(in_example_);
  }
  all.guards.push_back({question, answer, answer == usual});
  return answer;
}

ValueId Sizes::is_at_most(ValueId size, std::int64_t most) {
  const std::optional<bool> answer = ask(size, 0, most, ValueId::none, true);
  return answer ? emit_.boolean(*answer) : emit_.binary(Op::ULe, size, most);
}

ValueId Sizes::is_zero(ValueId size) {
  const std::optional<bool> answer = ask(size, 0, 0, ValueId::none, false);
  return answer ? emit_.boolean(*answer) : emit_.binary(Op::Eq, size, 0);
}

Sizes::Stretch Sizes::stretches(ValueId size, ValueId other) {
  const std::optional<bool> answer = ask(size, 1, 1, other, false);
  if (!answer) return Stretch::Perhaps;
  if (*answer) ones_.push_back(size);
  return *answer ? Stretch::Yes : Stretch::No;
}

ValueId Sizes::meet(ValueId a, ValueId b, bool may_stretch_a, JointShape& joint, const Mismatch& mismatch) {
  if (is_one(b)) return a;
  if (may_stretch_a && is_one(a)) return b;
  if (are_equal(a, b) || can_take_as_equal(a, b)) return require_equal(a, b, mismatch);
  const Stretch of_b = stretches(b, a);
  if (of_b == Stretch::Yes) return a;
  const Stretch of_a = may_stretch_a ? stretches(a, b) : Stretch::No;
  if (of_a == Stretch::Yes) return b;
  if (of_a == Stretch::No && of_b == Stretch::No) return require_equal(a, b, mismatch);

  const ValueId a_is_one = of_a == Stretch::Perhaps ? emit_.binary(Op::Eq, a, 1) : ValueId::none;
  const ValueId b_is_one = of_b == Stretch::Perhaps ? emit_.binary(Op::Eq, b, 1) : ValueId::none;
  require(either(emit_, emit_.binary(Op::Eq, a, b), either(emit_, a_is_one, b_is_one)), a, b, mismatch);
  joint.stretches = either(emit_, joint.stretches, emit_.binary(Op::Ne, a, b));
  if (of_a == Stretch::No) return a;
  return of_b == Stretch::No ? b : emit_.select(a_is_one, b, a);
}

void Sizes::broadcast(JointShape& joint, const Shape& other, const Mismatch& mismatch) {
  const Shape own = joint.sizes;
  if (other.size() > own.size()) joint.sizes = other;
  for (std::size_t back = std::min(own.size(), other.size()); back > 0; --back) {
    const ValueId size = meet(own[own.size() - back], other[other.size() - back], true, joint, mismatch);
    joint.sizes[joint.sizes.size() - back] = size;
  }
}

JointShape Sizes::fit(const Shape& place, const Shape& value, dsl::Position position) {
  const Mismatch mismatch{position, dsl::mismatch::kAssignment, place, value};
  JointShape joint{place};
  for (std::size_t back = value.size(); back > 0; --back) {
    const std::size_t axis = place.size() - back;
    const ValueId size = meet(place[axis], value[value.size() - back], false, joint, mismatch);
    joint.sizes[axis] = size;
  }
  return joint;
}

}  // namespace lanewise::frontend
