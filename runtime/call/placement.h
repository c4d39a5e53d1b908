#pragma once

#include <cstdint>
#include <vector>

#include "runtime/call/footprint.h"
#include "runtime/compile/forms.h"

namespace lanewise::runtime {

/// What a call knows of its arguments, in memory that its caller provides.
struct Placement {
  /// A range of one array, for sorting.
  struct Interval {
    ByteRange bytes;
    int array;  // In `Kernel::arrays`.
  };

  std::uint64_t* frame;
  ByteRange* ranges;    // In the order of `Kernel::arrays`.
  Interval* intervals;  // Room for as many as there are arrays.
  Forms forms;
};

/// Room for the placement of nearly any kernel. It is not cleared.
class PlacementOnStack {
 public:
  static bool suits(const Kernel& kernel) {
    return kernel.frame_slots <= kMostSlots && kernel.parameters.size() <= kMostParameters;
  }
  Placement get() { return {frame_, ranges_, intervals_, {forms_, listed_}}; }

 private:
  static constexpr int kMostParameters = 128;
  static constexpr int kMostSlots = 400;  // With 4 KB, the CPU would confuse the ranges with the frame.

  alignas(64) std::uint64_t frame_[kMostSlots];
  ByteRange ranges_[kMostParameters];
  ArrayForm forms_[kMostParameters];
  std::uint16_t listed_[kMostParameters];
  Placement::Interval intervals_[kMostParameters];
};

class PlacementOnHeap {
 public:
  explicit PlacementOnHeap(const Kernel& kernel)
      : frame_(kernel.frame_slots),
        ranges_(kernel.arrays.size()),
        forms_(kernel.parameters.size()),
        listed_(kernel.parameters.size()),
        intervals_(kernel.arrays.size()) {}

  Placement get() { return {frame_.data(), ranges_.data(), intervals_.data(), {forms_.data(), listed_.data()}}; }

 private:
  std::vector<std::uint64_t> frame_;
  std::vector<ByteRange> ranges_;
  std::vector<ArrayForm> forms_;
  std::vector<std::uint16_t> listed_;
  std::vector<Placement::Interval> intervals_;
};

}  // namespace lanewise::runtime
