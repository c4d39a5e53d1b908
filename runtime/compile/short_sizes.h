#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "frontend/lower.h"

namespace lanewise::runtime {

/// The dimensions and integer parameters of a kernel for which a short value deserves code of its own.
///
/// A loop over 3 channels or 5 taps cannot fill a vector, nor win back the set-up of one. With its length known it is
/// unrolled, and the loop around it gives the lanes. So a call that brings such a length, and enough data, runs a
/// variant in which that is a constant. The choice depends on the arguments alone, since a `fast` kernel's bits may
/// follow it.
class ShortSizes {
 public:
  /// A byte for each size: its value if the variant fixes it, and otherwise 0.
  using Key = std::uint64_t;

  ShortSizes() = default;
  /// `slots` are those that shape the kernel's nests. Those of windows count as short for longer.
  ShortSizes(const dsl::Function& kernel, std::span<const int> slots, std::span<const int> window_slots);

  bool empty() const { return sizes_.empty(); }
  /// For a call whose arguments are in the frame. It is 0 if the general code should run.
  Key key_for(const std::uint64_t* frame) const;
  std::vector<frontend::KnownValue> values_of(Key key) const;

 private:
  struct Size {
    const dsl::Symbol* symbol;
    int slot;
    std::uint64_t longest_unrolled;
  };
  struct Shape {
    int first_slot;
    int rank;
  };

  bool has_much_data(const std::uint64_t* frame, std::uint64_t fewest_elements) const;

  std::size_t most_fixed_ = 0;  // In one variant.
  std::vector<Size> sizes_;
  std::vector<Shape> arrays_;
};

}  // namespace lanewise::runtime
