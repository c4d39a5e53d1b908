#include "frontend/arrays/array_value.h"

#include <algorithm>

namespace lanewise::frontend {

ArrayValue& ArrayPool::add(ArrayValue::Kind kind, dsl::Type type) {
  const auto id = static_cast<std::uint32_t>(values_.size());
  return values_.emplace_back(ArrayValue{.kind = kind, .type = type, .id = id});
}

const ArrayValue& ArrayPool::whole(ArrayId buffer) {
  ArrayValue& value = add(ArrayValue::Kind::Stored, memory_[buffer].type);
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

}  // namespace lanewise::frontend
