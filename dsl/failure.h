#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "dsl/diagnostic.h"

namespace lanewise::dsl {

/// Why a call fails. Each lists the values that it reports, and what its `text` is. Axes count from 0.
enum class FailureKind : std::uint8_t {
  IndexOutOfRange,    // (index, length); the array's name
  SliceOutOfRange,    // (start, stop, length); the array's name
  ShapeMismatch,      // (one size, the other, axis)
  WrongDimension,     // (size, expected size, axis); the parameter's name. `detail` is `Dimension::text`.
  NegativeDimension,  // (size); the name of the scratch array or of the bound dimension
  DivisionByZero,
  ZeroStep,
  AssertFailed,  // The user's message, if any
  Unreachable,
  EmptyReduction,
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

/// The message, without the position.
std::string describe(const FailureSite& site, const FailureValues& values);

}  // namespace lanewise::dsl
