#pragma once

#include "ir/small_vector.h"

namespace lanewise::vplan {

/// How the bytes of a word and those of a record in memory correspond. It is the `imm` of a packed load or store.
struct ByteMap {
  static constexpr int kMostBytes = 8;
  static constexpr std::uint8_t kZero = 0x1F;

  int record_bytes = 0;
  /// For each byte of what is made, from the lowest: where it lies in what it is made from, or `kZero`.
  ir::SmallVector<std::uint8_t, kMostBytes> sources = {};

  std::int64_t encoded() const;
  static ByteMap decoded(std::int64_t imm);
};

}  // namespace lanewise::vplan
