#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "dsl/limits.h"
#include "runtime/scalar.h"

namespace lanewise::runtime::interpreter {

using Extents = std::array<std::int64_t, dsl::kMaxRank>;

/// An address, or a distance: in bits within an array of `Bit`, and otherwise in bytes. Its arithmetic wraps, which
/// only views that have no elements can tell.
using Address = std::uintptr_t;

inline Address address_of(dsl::Type type, const void* pointer) {
  return reinterpret_cast<Address>(pointer) * (type == dsl::Type::Bit ? 8 : 1);
}

/// An element in memory.
struct Cell {
  dsl::Type type;
  Address address;

  dsl::Bits get() const {
    return type == dsl::Type::Bit ? *byte(address / 8) >> address % 8 & 1 : load(type, byte(address));
  }

  void set(dsl::Bits value) const {
    if (type != dsl::Type::Bit) return store(type, byte(address), value);
    *byte(address / 8) ^= (get() ^ value) << address % 8;
  }

 private:
  static std::uint8_t* byte(Address at) {
    return reinterpret_cast<std::uint8_t*>(at);  // NOLINT(performance-no-int-to-ptr)
  }
};

struct Array {
  dsl::Type type = dsl::Type::Void;
  int rank = 0;
  Extents shape{};
  Address data = 0;
  std::array<Address, dsl::kMaxRank> strides{};
  std::shared_ptr<void> storage;  // Null where the memory is the host's or a table's.

  bool empty() const { return std::find(shape.begin(), shape.begin() + rank, 0) != shape.begin() + rank; }

  std::span<const std::int64_t> sizes() const { return std::span(shape).first(rank); }

  void add_axis(std::int64_t size, Address stride) {
    shape[rank] = size;
    strides[rank++] = stride;
  }

  /// The same storage with no axes, for `add_axis` to make a view of.
  Array origin() const { return {.type = type, .data = data, .storage = storage}; }

  Cell at(const Extents& index) const {
    Address address = data;
    for (int axis = 0; axis < rank; ++axis) address += static_cast<Address>(index[axis]) * strides[axis];
    return {type, address};
  }

  void make_dense() {
    Address stride = dsl::size_of(type);
    for (int axis = rank; axis-- > 0;) {
      strides[axis] = stride;
      stride *= static_cast<Address>(shape[axis]);
    }
  }

  /// Steps `index` on in row-major order. False after the last element.
  bool advance(Extents& index) const {
    for (int axis = rank; axis-- > 0;) {
      if (++index[axis] < shape[axis]) return true;
      index[axis] = 0;
    }
    return false;
  }
};

/// Arrays live on the heap, to keep the frames of the recursive walk small.
using ArrayRef = std::shared_ptr<const Array>;

}  // namespace lanewise::runtime::interpreter
