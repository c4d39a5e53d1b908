#include "frontend/arrays/array_value.h"

#include <algorithm>

namespace lanewise::frontend {

ArrayValues parts_of(const ArrayValue& value) {
  // Taking the newest first brings the mentions of a shared part together.
  const auto is_older = [](const ArrayValue* a, const ArrayValue* b) { return a->id < b->id; };
  ArrayValues waiting{&value};
  ArrayValues parts;
  while (!waiting.empty()) {
    std::ranges::pop_heap(waiting, is_older);
    const ArrayValue* part = waiting.back();
    waiting.pop_back();
    if (!parts.empty() && parts.back() == part) continue;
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
