#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "dsl/limits.h"
#include "dsl/type.h"

namespace lanewise::runtime::interpreter {

using Extents = std::array<std::int64_t, dsl::kMaxRank>;

/// An address, or a distance in bytes. Its arithmetic wraps, which only views that have no elements can tell.
using Address = std::uintptr_t;

inline void* pointer_to(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

struct Array {
  dsl::Type type = dsl::Type::Void;
  int rank = 0;
  Extents shape{};
  Address data = 0;
  std::array<Address, dsl::kMaxRank> strides{};
  std::shared_ptr<void> storage;  // Null where the memory is the host's or a table's.

  bool empty() const { return std::find(shape.begin(), shape.begin() + rank, 0) != shape.begin() + rank; }

  void* at(const Extents& index) const {
    Address address = data;
    for (int axis = 0; axis < rank; ++axis) address += static_cast<Address>(index[axis]) * strides[axis];
    return pointer_to(address);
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
