#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lanewise::ir {

enum class Op : std::uint8_t {
#define LW_OP(name, text, signature, traits) name,
#include "ir/ops.def"
#undef LW_OP
};

/// What the verifier expects of operands. `Bit` takes integers or Bool; `Special` is described in ops.def.
enum class Signature : std::uint8_t {
  Leaf,
  IntUnary,
  IntBinary,
  BitUnary,
  BitBinary,
  FloatUnary,
  FloatBinary,
  FloatTernary,
  IntCompare,
  FloatCompare,
  Conversion,
  Special
};

inline constexpr unsigned kPure = 1;              // May be moved, merged, speculated and dropped.
inline constexpr unsigned kLanewise = 2 | kPure;  // Each lane depends on the same lane of the operands.
inline constexpr unsigned kFloating = 4 | kPure;  // A constant: in no block's list, and available everywhere.
inline constexpr unsigned kCommutes = 8;
inline constexpr unsigned kAssociates = 16;
inline constexpr unsigned kReads = 32;              // Reads its `array`; dropped if unused.
inline constexpr unsigned kEffect = 64;             // Never dropped.
inline constexpr unsigned kWrites = 128 | kEffect;  // Writes its `array`.

struct OpInfo {
  std::string_view text;
  Signature signature;
  unsigned traits;
};

inline constexpr OpInfo kOps[] = {
#define LW_OP(name, text, signature, traits) {text, Signature::signature, traits},
#include "ir/ops.def"
#undef LW_OP
};

constexpr const OpInfo& info(Op op) { return kOps[static_cast<int>(op)]; }
constexpr bool has(Op op, unsigned trait) { return (info(op).traits & trait) == trait; }
constexpr bool is_division(Op op) { return op == Op::SDiv || op == Op::UDiv || op == Op::SRem || op == Op::URem; }
constexpr bool is_comparison(Op op) {
  return info(op).signature == Signature::IntCompare || info(op).signature == Signature::FloatCompare;
}

constexpr bool is_extension(Op op) { return op == Op::SExt || op == Op::ZExt; }
constexpr bool is_resizing(Op op) { return is_extension(op) || op == Op::Narrow; }

/// The comparison that, with the operands swapped, holds exactly when `op` does not. A NaN leaves float orders none.
constexpr std::optional<Op> opposite(Op op) {
  switch (op) {
    case Op::Eq: return Op::Ne;
    case Op::Ne: return Op::Eq;
    case Op::SLt: return Op::SLe;
    case Op::SLe: return Op::SLt;
    case Op::ULt: return Op::ULe;
    case Op::ULe: return Op::ULt;
    case Op::FEq: return Op::FNe;
    case Op::FNe: return Op::FEq;
    default: return std::nullopt;
  }
}

/// Whether `first(a, b)` holds exactly when `second(c, d)` does not, given the operands of each.
template <class Operands>
constexpr bool are_opposite(Op first, const Operands& of_first, Op second, const Operands& of_second) {
  if (opposite(first) != second) return false;
  const bool are_swapped = of_first[0] == of_second[1] && of_first[1] == of_second[0];
  return are_swapped || (has(first, kCommutes) && of_first[0] == of_second[0] && of_first[1] == of_second[1]);
}

/// The work of an operation, roughly and on any CPU, counted in additions. It serves choices that must not depend on
/// the target, and those made before there is a plan to price.
constexpr int weight(Op op) {
  if (op == Op::Phi || op == Op::Subscript) return 0;
  if (op == Op::Call) return 256;  // One lane at a time.
  if (is_division(op) || op == Op::FDiv || op == Op::Sqrt) return 8;
  return op == Op::Load || op == Op::Store ? 3 : 1;
}

inline constexpr std::uint8_t kAnyLane = 0xFF;
inline constexpr std::uint8_t kZeroLane = 0xFE;
/// Of `lanes_below`. It fits an I16, so that a back end may compare in narrow lanes.
inline constexpr int kLargestLaneCount = INT16_MAX;
/// Of a `call`, as of the language's `extern fn`. So few go in registers, and a back end need pass none on the stack.
inline constexpr int kMostIntegerArguments = 6;
inline constexpr int kMostFloatArguments = 8;
inline constexpr int kPartialSumBytes = 256;
/// With room for a vector that starts at the last partial sum.
inline constexpr int kPartialSumScratchBytes = kPartialSumBytes + 64;

}  // namespace lanewise::ir
