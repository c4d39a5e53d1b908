#include "frontend/arrays/array_value.h"

#include <algorithm>

#include "frontend/arrays/sizes.h"

namespace lanewise::frontend {

ArrayValue& ArrayPool::add(ArrayValue::Kind kind, dsl::Type type) {
  const auto id = static_cast<std::uint32_t>(values_.size());
  return values_.emplace_back(ArrayValue{.kind = kind, .type = type, .id = id});
}

ArrayValue& ArrayPool::add(const ArrayValue& model) {
  ArrayValue& copy = values_.emplace_back(model);
  copy.id = static_cast<std::uint32_t>(values_.size()) - 1;
  return copy;
}

const ArrayValue& ArrayPool::scalar(dsl::Type type, ValueId value) {
  ArrayValue& broadcast = add(ArrayValue::Kind::Broadcast, type);
  broadcast.scalar = value;
  return broadcast;
}

ArrayValue& ArrayPool::derived(dsl::Type type, ArrayValue::Derive derive,
                               std::initializer_list<const ArrayValue*> operands) {
  ArrayValue& value = add(ArrayValue::Kind::Derived, type);
  value.derive = derive;
  value.operands = operands;
  value.view.shape = value.operands[0]->shape();
  value.cost = 1;
  for (const ArrayValue* operand : operands) inherit(value, *operand);
  return value;
}

ArrayValue& ArrayPool::reduced(ArrayValue::Kind kind, const dsl::Expr& expr, const ArrayValue& inner,
                               std::size_t rank) {
  constexpr std::uint32_t kCostOfLoop = 64;
  ArrayValue& value = add(kind, expr.type);
  value.expr = &expr;
  value.inner = &inner;
  value.view.shape = Shape(std::span(inner.shape()).first(rank));
  value.cost = kCostOfLoop;
  inherit(value, inner);
  ++value.nested_reductions;
  return value;
}

void ArrayPool::inherit(ArrayValue& value, const ArrayValue& operand) {
  constexpr std::uint32_t kHighestCost = 1 << 16;
  value.cost = std::min(value.cost + operand.cost, kHighestCost);
  value.may_fail |= operand.may_fail;
  value.nested_reductions = std::max(value.nested_reductions, operand.nested_reductions);
  value.outgrows_operands |= operand.outgrows_operands;
  value.stretches = either(emit_, value.stretches, operand.stretches);
  if (!operand.is_sequential) return;
  value.is_sequential = true;
  value.sequence_axis = operand.sequence_axis;
}

const ArrayValue& ArrayPool::whole(ArrayId buffer) {
  ArrayValue& value = add(ArrayValue::Kind::Stored, dsl::value_type(memory_[buffer].type));
  value.view = whole_view(emit_, memory_, buffer);
  return value;
}

const ArrayValue& ArrayPool::renamed(const ArrayValue& stored, std::string_view name) {
  ArrayValue& copy = values_.emplace_back(stored);
  copy.view.text = name;
  return copy;
}

ArrayValues parts_of(const ArrayValue& value) {
  // Taking the newest first brings the mentions of a shared part together.
  const auto is_older = [](const ArrayValue* a, const ArrayValue* b) { return a->id < b->id; };
  ArrayValues waiting{&value};
  ArrayValues parts;
  while (!waiting.empty()) {
    std::ranges::pop_heap(waiting, is_older);
    const ArrayValue* part = waiting.back();
    waiting.pop_back();
    if (!parts.empty() && parts.back()->id == part->id) continue;
    parts.push_back(part);
    for (const ArrayValue* operand : part->operands) {
      waiting.push_back(operand);
      std::ranges::push_heap(waiting, is_older);
    }
  }
  std::ranges::reverse(parts);
  return parts;
}

bool reads_storage(const Memory& memory, const ArrayValue& value, ArrayId array) {
  return std::ranges::any_of(parts_of(value), [&](const ArrayValue* part) {
    if (part->inner != nullptr) return reads_storage(memory, *part->inner, array);
    return part->view.array != ArrayId::none && memory.storage_of(part->view.array) == memory.storage_of(array);
  });
}

}  // namespace lanewise::frontend
