#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/kernel.h"

/// What is wrong with a call's values, as plain data. Finding it allocates nothing, and it can be put in words later.
namespace lanewise::runtime {

enum class Flaw : std::uint8_t {
  None,
  // Of the lists.
  NullArguments,
  NullResults,
  ArgumentCount,
  ResultCount,
  // Of one value.
  WrongResult,
  WrongType,
  NullShape,
  WrongSize,
  StridedBits,
  TooLarge,
  NullData,
  Misaligned,
  OverlapsItself,
  NotAsSpecialised,
  // Only a prepared call refuses these.
  LargerThanPrepared,
  LayoutNotPrepared,
  OverlapNotPrepared,
  NotIdentical,
  VariantNotPrepared,
  NoShapes,
};

struct Refusal {
  Flaw flaw;
  std::size_t index;  // Of the value; or how many were given.
  /// The type and rank that were given, a size and its limit, or the index of another array.
  std::int64_t details[2];

  /// Keeps what the message needs of `value`.
  [[gnu::cold]] static Refusal of(Flaw flaw, std::size_t index, const lw_value& value);

  lw_error_kind kind() const;
};

/// Throws the `Error`.
[[noreturn, gnu::cold]] void refuse(const Kernel& kernel, const Refusal& refusal);

}  // namespace lanewise::runtime
