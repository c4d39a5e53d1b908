#pragma once

#include <cstdint>

#include "ir/type.h"
#include "jit/machine/registers.h"

namespace lanewise::jit {

enum class Opcode : std::uint16_t {
#define LW_X86(name, vex, evex, traits, lane) name,
#include "jit/x86/opcodes.def"
#undef LW_X86
};

inline constexpr unsigned kFolds = 1;       // Its last source (B, or else A) may be in memory.
inline constexpr unsigned kBroadcasts = 2;  // With EVEX and lanes of 4 or 8 bytes, that may be one lane.
inline constexpr unsigned kMasks = 4;       // With EVEX, a mask may choose the lanes that it writes.
inline constexpr unsigned kPlain = kFolds | kBroadcasts | kMasks;
inline constexpr unsigned kCommutes = 8;
inline constexpr unsigned kVexOnly = 16;  // Cannot name `kHighVectors`.
inline constexpr unsigned kNames32 = 32;  // Names a general register by at least 32 bits, however few it uses.
inline constexpr unsigned kSetsFlags = 64;
inline constexpr unsigned kReadsFlags = 128;
inline constexpr unsigned kUsesRaxRdx = 256;
inline constexpr unsigned kEffect = 512;

struct OpcodeInfo {
  std::uint16_t traits;
  std::uint8_t lane_bytes;
};

inline constexpr OpcodeInfo kOpcodes[] = {
#define LW_X86(name, vex, evex, traits, lane) {traits, lane},
#include "jit/x86/opcodes.def"
#undef LW_X86
};

constexpr bool has(Opcode opcode, unsigned traits) { return (kOpcodes[static_cast<int>(opcode)].traits & traits) != 0; }
constexpr int lane_bytes(Opcode opcode) { return kOpcodes[static_cast<int>(opcode)].lane_bytes; }
constexpr Opcode operator+(Opcode opcode, int steps) { return static_cast<Opcode>(static_cast<int>(opcode) + steps); }
constexpr int operator-(Opcode a, Opcode b) { return static_cast<int>(a) - static_cast<int>(b); }
constexpr bool is_among(Opcode opcode, Opcode first, Opcode last) { return opcode >= first && opcode <= last; }

/// The member of `first`'s family for lanes of so many bytes.
constexpr Opcode for_lanes(Opcode first, int bytes) { return first + (log2_of(bytes) - log2_of(lane_bytes(first))); }
constexpr Opcode for_lanes(Opcode first, ir::Type type) { return for_lanes(first, type.lane_bytes()); }
/// Chooses among ps, pd, ss and sd.
constexpr Opcode for_floats(Opcode first, ir::Type type) { return for_lanes(first, type) + (type.is_vector() ? 0 : 2); }

/// In the order of their encodings, so that the low bit negates.
enum class Condition : std::uint8_t {
  Overflow,
  NoOverflow,
  Below,
  AboveOrEqual,
  Equal,
  NotEqual,
  BelowOrEqual,
  Above,
  Sign,
  NoSign,
  Parity,
  NoParity,
  Less,
  GreaterOrEqual,
  LessOrEqual,
  Greater
};

constexpr Condition operator!(Condition condition) { return static_cast<Condition>(static_cast<int>(condition) ^ 1); }

/// The immediates of `vpcmp` and `vcmp`. Bit 2 negates.
namespace predicate {
inline constexpr int kEqual = 0, kLess = 1, kLessOrEqual = 2, kNotEqual = 4, kOrdered = 7;
inline constexpr int kNegation = 4;
}  // namespace predicate

}  // namespace lanewise::jit
