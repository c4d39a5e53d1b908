#include "cli/arrays/array.h"

#include <algorithm>

#include "cli/io/error.h"

namespace lanewise::cli {

std::optional<lw_type> type_named(std::string_view name) {
  for (int index = LW_BOOL; index <= LW_BIT; ++index) {
    const auto type = static_cast<lw_type>(index);
    if (name == lw_type_name(type)) return type;
  }
  return std::nullopt;
}

Array Array::zeros(lw_type type, Shape shape) {
  std::size_t size = byte_count(shape, lw_type_size(type));
  if (type == LW_BIT) size = (size + 7) / 8;
  return {.type = type, .shape = std::move(shape), .elements = Buffer::zeros(size)};
}

Shape Array::strides() const {
  Shape strides(shape.size());
  std::int64_t stride = 1;
  for (int step = 0; step < rank(); ++step) {
    const int axis = column_major ? step : rank() - 1 - step;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

std::string Array::describe() const { return lw_type_name(type) + (shape.empty() ? "" : format_indices(shape)); }

std::string format_indices(const Shape& indices) {
  std::vector<std::string> parts;
  for (const std::int64_t index : indices) parts.push_back(std::to_string(index));
  return "[" + join(parts) + "]";
}

std::size_t byte_count(const Shape& shape, std::size_t element_size) {
  auto size = static_cast<std::int64_t>(element_size);
  for (const std::int64_t extent : shape) {
    // An empty axis does not excuse the others, whose product is a stride.
    if (extent < 0 || __builtin_mul_overflow(size, std::max<std::int64_t>(extent, 1), &size)) {
      throw Failure("no array can have the shape " + format_indices(shape));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : static_cast<std::size_t>(size);
}

}  // namespace lanewise::cli
