#pragma once

#include <lanewise/lanewise.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cli/io/buffer.h"

namespace lanewise::cli {

using Shape = std::vector<std::int64_t>;

/// Calls `visit` with a zero of the C++ type that stands for `type`.
template <class Visitor>
decltype(auto) with_type(lw_type type, Visitor&& visit) {
  switch (type) {
    case LW_BOOL: return visit(bool{});
    case LW_I8: return visit(std::int8_t{});
    case LW_I16: return visit(std::int16_t{});
    case LW_I32: return visit(std::int32_t{});
    case LW_I64: return visit(std::int64_t{});
    case LW_U8: return visit(std::uint8_t{});
    case LW_U16: return visit(std::uint16_t{});
    case LW_U32: return visit(std::uint32_t{});
    case LW_U64: return visit(std::uint64_t{});
    case LW_F32: return visit(float{});
    default: return visit(double{});
  }
}

inline bool is_float(lw_type type) { return type == LW_F32 || type == LW_F64; }
std::optional<lw_type> type_named(std::string_view name);

/// A scalar, or a dense array in either order. Copies share the elements.
struct Array {
  lw_type type = LW_F64;
  Shape shape;
  bool column_major = false;
  Buffer elements;

  static Array zeros(lw_type type, Shape shape);

  int rank() const { return static_cast<int>(shape.size()); }
  std::size_t count() const { return elements.size() / lw_type_size(type); }
  Shape strides() const;
  /// "f32[3, 4]", or "f32" for a scalar.
  std::string describe() const;

  /// The element at a position in memory.
  template <class T>
  T at(std::size_t position) const {
    if constexpr (std::is_same_v<T, bool>) {
      return elements.data()[position] != 0;
    } else {
      return reinterpret_cast<const T*>(elements.data())[position];
    }
  }
};

/// "[3, 4]"
std::string format_indices(const Shape& indices);

/// The bytes that an array of this shape takes. Fails if no machine could hold it.
std::size_t byte_count(const Shape& shape, std::size_t element_size);

}  // namespace lanewise::cli
