#pragma once

#include <cstdint>
#include <vector>

#include "runtime/call/placement.h"
#include "runtime/call/refusal.h"

namespace lanewise::runtime {

/// The arguments that a call was prepared with, as a limit on later ones.
class Example {
 public:
  Example(const Kernel& kernel, const Placement& placement);

  /// No flaw if no size is larger than here, and code for these forms is right for those arguments. Their own forms
  /// may differ: an array of one element is dense whatever its stride, and an empty one overlaps nothing.
  Refusal objection_to(const Kernel& kernel, const Placement& placement) const noexcept;

 private:
  std::vector<std::uint64_t> frame_;
  std::vector<ArrayForm> forms_;
};

}  // namespace lanewise::runtime
