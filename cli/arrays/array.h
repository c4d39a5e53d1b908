#pragma once

#include <lanewise/lanewise.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cli/arrays/half.h"
#include "cli/io/buffer.h"

namespace lanewise::cli {

using Shape = std::vector<std::int64_t>;

/// Calls `visit` with a zero of the C++ type that stands for `type`. A bit reads as a bool.
template <class Visitor>
decltype(auto) with_type(lw_type type, Visitor&& visit) {
  switch (type) {
    case LW_BIT:
    case LW_BOOL: return visit(bool{});
    case LW_I8: return visit(std::int8_t{});
    case LW_I16: return visit(std::int16_t{});
    case LW_I32: return visit(std::int32_t{});
    case LW_I64: return visit(std::int64_t{});
    case LW_U8: return visit(std::uint8_t{});
    case LW_U16: return visit(std::uint16_t{});
    case LW_U32: return visit(std::uint32_t{});
    case LW_U64: return visit(std::uint64_t{});
    case LW_F16: return visit(HalfFloat<F16>{});
    case LW_BF16: return visit(HalfFloat<BF16>{});
    case LW_F32: return visit(float{});
    default: return visit(double{});
  }
}

inline bool is_float(lw_type type) { return type == LW_F16 || type == LW_BF16 || type == LW_F32 || type == LW_F64; }
std::optional<lw_type> type_named(std::string_view name);

/// A scalar, or a dense array in either order. Copies share the elements.
struct Array {
  lw_type type = LW_F64;
  Shape shape;
  bool column_major = false;
  Buffer elements;
  bool length_is_open = false;  // For bits that came as bytes, whose number the other arguments may settle.

  static Array zeros(lw_type type, Shape shape);

  int rank() const { return static_cast<int>(shape.size()); }
  std::size_t count() const {
    return type == LW_BIT ? static_cast<std::size_t>(shape[0]) : elements.size() / lw_type_size(type);
  }
  Shape strides() const;
  /// "f32[3, 4]", or "f32" for a scalar.
  std::string describe() const;

  /// The element at a position in memory.
  template <class T>
  T at(std::size_t position) const {
    if constexpr (std::is_same_v<T, bool>) {
      if (type == LW_BIT) return (at<std::uint8_t>(position / 8) >> position % 8 & 1) != 0;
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
