#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "dsl/halves.h"
#include "dsl/type.h"

namespace lanewise::runtime {

template <class Word>
dsl::Bits read_word(const void* address) {
  Word word;
  std::memcpy(&word, address, sizeof(word));
  return word;
}

/// Touches only `size` bytes, which is 1, 2, 4 or 8, and zero-extends them.
inline dsl::Bits read_bytes(const void* address, int size) {
  if (size == 4) return read_word<std::uint32_t>(address);
  if (size == 8) return read_word<std::uint64_t>(address);
  return size == 1 ? read_word<std::uint8_t>(address) : read_word<std::uint16_t>(address);
}

inline void write_bytes(void* address, int size, dsl::Bits bits) {
  if (size == 4) {
    std::memcpy(address, &bits, 4);
  } else if (size == 8) {
    std::memcpy(address, &bits, 8);
  } else if (size == 1) {
    std::memcpy(address, &bits, 1);
  } else {
    std::memcpy(address, &bits, 2);
  }
}

/// Between a value and its bytes, which differ for the 16-bit floats.
inline dsl::Bits unpack(dsl::Type type, dsl::Bits bytes) {
  return dsl::is_half(type) ? std::bit_cast<std::uint32_t>(dsl::unpack_half(type, bytes)) : dsl::wrap(type, bytes);
}

inline dsl::Bits pack(dsl::Type type, dsl::Bits value) {
  return dsl::is_half(type) ? dsl::pack_half(type, std::bit_cast<float>(static_cast<std::uint32_t>(value))) : value;
}

inline dsl::Bits load(dsl::Type type, const void* address) {
  return unpack(type, read_bytes(address, dsl::size_of(type)));
}

inline void store(dsl::Type type, void* address, dsl::Bits bits) {
  write_bytes(address, dsl::size_of(type), pack(type, bits));
}

}  // namespace lanewise::runtime
