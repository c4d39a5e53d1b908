#pragma once

#include <cstdint>
#include <optional>

#include "frontend/lower.h"

namespace lanewise::runtime {

/// The most that a call could ask of `frontend::helper::Allocate` at once.
struct ScratchNeeds {
  std::size_t arrays = 0;
  std::uint64_t bytes = 0;  // Of those whose sizes follow from the arguments.
  /// The source line of one whose size depends on the data, or on an iteration.
  std::optional<std::uint32_t> line_of_unknown;
};

/// For the call that is the variant's `example`. Nothing recurses, so each allocation in the code holds one block at
/// most, and the sum over them all is a bound.
ScratchNeeds scratch_needs(const dsl::Function& kernel, const frontend::Variant& variant);

}  // namespace lanewise::runtime
