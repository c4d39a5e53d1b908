#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "dsl/failure.h"
#include "dsl/tree.h"
#include "frontend/call_sizes.h"
#include "ir/function.h"

namespace lanewise::frontend {

/// An array's axes, from the one with the largest stride to the one with the smallest.
using AxisOrder = std::array<std::uint8_t, 8>;
inline constexpr AxisOrder kRowMajor{0, 1, 2, 3, 4, 5, 6, 7};

enum class Layout : std::uint8_t {
  Dense,       // Without gaps.
  UnitStride,  // The smallest stride is 1; the others are read from the frame.
  Strided,     // Every stride is read from the frame.
};

/// What a variant assumes of one array argument.
struct ArrayVariant {
  static constexpr std::uint16_t kAlone = 0xFFFF;

  Layout layout = Layout::Dense;
  /// Arrays that may share a written byte have the same `group`: any parameter index.
  std::uint16_t group = kAlone;
  /// Set on all of a group, unless they are identical in address, element type, shape and strides.
  bool overlaps = false;
  AxisOrder order = kRowMajor;

  bool operator==(const ArrayVariant&) const = default;
};

/// A scalar parameter, whose slot is then not read, or a bound dimension, which the code then checks.
struct KnownValue {
  const dsl::Symbol* symbol = nullptr;
  dsl::Bits bits = 0;

  bool operator==(const KnownValue&) const = default;
};

/// The assumptions under which a kernel is compiled. The default is dense, row-major arrays that do not overlap, and
/// whose sizes agree without stretching.
struct Variant {
  std::vector<ArrayVariant> arrays;  // Empty, or one for each parameter (ignored for scalars).
  std::vector<KnownValue> known;
  /// The frame of a call, which answers the questions of `SizeGuards`.
  const std::uint64_t* example = nullptr;
  /// Instead, the code asks them itself, and needs no guards.
  bool suits_all_sizes = false;
};

struct LoweredKernel {
  ir::Function function;
  std::vector<dsl::FailureSite> failures;  // By the index that `fail` reports.
  MismatchedShapes mismatched_shapes;
  SizeGuards guards;
  bool calls_helpers = false;  // Otherwise the slots of helpers and externs are not read.
  /// Of the arguments that size a window whose float sum would be much quicker if they were constants.
  ir::SmallVector<int> window_slots;
};

/// Up to so many elements, the float sum of a window (walk/windows.h) is straight code.
inline constexpr std::int64_t kLongestWindow = 255;

/// Instructions, blocks and phi inputs in one kernel.
inline constexpr std::size_t kMaxLoweredSize = 500'000;

/// A kernel whose SSA form would be too large, though its tree is within the limits.
struct LimitError : std::runtime_error {
  LimitError(dsl::Position where, const char* message) : std::runtime_error(message), position(where) {}
  dsl::Position position;
};

/// Turns a kernel into scalar SSA loops over the frame of frame_layout.h.
///
/// Leaves:  calls inlined, each array statement as a loop, and checks as branches to failing blocks.
/// Cost:    one walk of the inlined tree.
/// Throws `LimitError`.
LoweredKernel lower(const dsl::Function& kernel, const Variant& variant = {});

}  // namespace lanewise::frontend
