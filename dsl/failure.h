#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/diagnostic.h"

namespace lanewise::dsl {

/// Why a call fails. Each lists the values that it reports, and what its `text` is. Axes count from 0.
enum class FailureKind : std::uint8_t {
  IndexOutOfRange,    // (index, length); the array's name
  SliceOutOfRange,    // (start, stop, length); the array's name
  ShapeMismatch,      // (one size, the other); one of `mismatch`
  WrongDimension,     // (size, expected size, axis); the parameter's name. `detail` is `Dimension::text`.
  NegativeDimension,  // (size); the name of the scratch array or of the bound dimension
  DivisionByZero,
  ZeroStep,
  AssertFailed,  // The user's message, if any
  Unreachable,
  EmptyReduction,
  OnlyNans,
  OutOfMemory,  // The array's name, if it has one
  Stopped,      // By a timeout or a cancellation; from compiled code, (line, column) of the loop
};

/// A place where a call can fail. The texts lie in the `Program`.
struct FailureSite {
  FailureKind kind = FailureKind::Unreachable;
  Position position;
  std::string_view text;
  std::string_view detail;
};

using FailureValues = std::array<std::int64_t, 3>;

/// What is wrong with two shapes.
namespace mismatch {
inline constexpr std::string_view kOperands = "do not broadcast";
inline constexpr std::string_view kAssignment = "of a place and its value do not fit";
inline constexpr std::string_view kProduct = "do not fit a matrix product";
inline constexpr std::string_view kMask = "of an array and its mask do not fit";
}  // namespace mismatch

/// Those of a `ShapeMismatch`. A size is negative if it is not known.
using FailureShapes = std::array<std::vector<std::int64_t>, 2>;

/// The message, without the position.
std::string describe(const FailureSite& site, const FailureValues& values, const FailureShapes& shapes = {});

}  // namespace lanewise::dsl
