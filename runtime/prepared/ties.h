#pragma once

#include <cstdint>
#include <vector>

#include "runtime/call/placement.h"

namespace lanewise::runtime {

/// A test, of one step for each array, that arrays which have only moved still overlap just as they did.
///
/// Each array is tied to an *anchor*: the distance between their addresses must lie in an interval, which may wrap
/// around. If at most one array is written, that is the anchor of all the others, which may lie on either side of it.
/// Otherwise the arrays form a chain in the order of their addresses. Those whose ranges meet keep their distance.
///
/// It errs on the safe side: addresses that fail it may still pass the full checks.
class Ties {
 public:
  explicit Ties(const Kernel& kernel) : is_chain_(kernel.written_arrays > 1) { ties_.reserve(kernel.arrays.size()); }

  /// Takes the arrays of a call that has passed the full checks.
  void tie(const Kernel& kernel, const Placement& placement) noexcept;

  /// Puts the arrays' new addresses in the frame, which holds the last that passed. If they fail, it must be filled
  /// and tied afresh. `data` has an address for each parameter.
  [[gnu::always_inline]] bool follow(void* const* data, std::uint64_t* frame) const {
    if (are_unmoved(data, frame)) return true;
    if (is_chain_) [[unlikely]] {
      return follow<true>(data, frame);
    }
    return follow<false>(data, frame);
  }

 private:
  struct Tie {
    std::uint64_t least;  // Of the distance from its anchor.
    std::uint64_t slack;  // By how much more it may be.
    std::uint32_t misalignment;
    std::uint16_t parameter;
    std::uint16_t slot;
  };

  /// Hosts often fill the same buffers again.
  [[gnu::always_inline]] bool are_unmoved(void* const* data, const std::uint64_t* frame) const {
    for (const Tie& tie : ties_) {
      if (reinterpret_cast<std::uintptr_t>(data[tie.parameter]) != frame[tie.slot]) return false;
    }
    return true;
  }

  template <bool kIsChain>
  [[gnu::always_inline]] bool follow(void* const* data, std::uint64_t* frame) const {
    // A chain rises from 0, so none of it is null.
    std::uintptr_t anchor = kIsChain || ties_.empty() ? 0 : reinterpret_cast<std::uintptr_t>(data[ties_[0].parameter]);
    for (const Tie& tie : ties_) {
      const auto address = reinterpret_cast<std::uintptr_t>(data[tie.parameter]);
      frame[tie.slot] = address;
      if ((address & tie.misalignment) != 0 || (!kIsChain && address == 0)) [[unlikely]] {
        return false;
      }
      if (address - anchor - tie.least > tie.slack) [[unlikely]] {
        return false;
      }
      if (kIsChain) anchor = address;
    }
    return true;
  }

  void add(const Kernel& kernel, int array, std::uint64_t least, std::uint64_t slack);
  void tie_to_written(const Kernel& kernel, const Placement& placement);
  void tie_in_chain(const Kernel& kernel, const Placement& placement);

  bool is_chain_;
  std::vector<Tie> ties_;  // An empty array has none, since its address is never used.
};

}  // namespace lanewise::runtime
