#pragma once

#include <cmath>
#include <limits>

#include "cli/arrays/array.h"

namespace lanewise::cli {

/// Sets `result` to `value`, unless that would change it. A long double holds every value of every element type.
template <class T>
bool convert_exactly(long double value, T& result) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  if constexpr (std::is_integral_v<T>) {
    const bool in_range = value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
    if (!in_range) return false;
  }
  if constexpr (IsHalfFloat<T>) {
    result = T(static_cast<double>(value));
  } else {
    result = static_cast<T>(value);
  }
  return result == value || std::isnan(value);
}

struct Conversion {
  Array array;
  bool rounded = false;
};

/// Converts where no value changes, except that floats may round. Anything else fails, naming the element.
Conversion convert(const Array& source, lw_type type);

}  // namespace lanewise::cli
