// The math functions, their promised accuracy, and their true values from MPFR.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

namespace lanewise::math_test {

struct Function {
  std::string_view name;
  double bound;  // In units in the last place.
  double reach;  // The magnitude up to which f64 arguments are worth sampling densely.
  int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t) = nullptr;
  int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t) = nullptr;
};

inline constexpr std::array kFunctions{
    Function{"exp", 2, 750, mpfr_exp},       Function{"exp2", 2, 1080, mpfr_exp2},
    Function{"log", 2, 4, mpfr_log},         Function{"log2", 2, 4, mpfr_log2},
    Function{"sin", 2, 100, mpfr_sin},       Function{"cos", 2, 100, mpfr_cos},
    Function{"expm1", 3.5, 750, mpfr_expm1}, Function{"log10", 3.5, 4, mpfr_log10},
    Function{"log1p", 3.5, 4, mpfr_log1p},   Function{"tan", 3.5, 100, mpfr_tan},
    Function{"asin", 3.5, 1, mpfr_asin},     Function{"acos", 3.5, 1, mpfr_acos},
    Function{"atan", 3.5, 4, mpfr_atan},     Function{"atan2", 3.5, 4, nullptr, mpfr_atan2},
    Function{"sinh", 3.5, 750, mpfr_sinh},   Function{"cosh", 3.5, 750, mpfr_cosh},
    Function{"tanh", 3.5, 22, mpfr_tanh},    Function{"pow", 3.5, 20, nullptr, mpfr_pow},
    Function{"cbrt", 3.5, 8, mpfr_cbrt},     Function{"hypot", 3.5, 4, nullptr, mpfr_hypot},
    Function{"erf", 3.5, 7, mpfr_erf},       Function{"erfc", 3.5, 28, mpfr_erfc},
    Function{"asinh", 3.5, 4, mpfr_asinh},   Function{"acosh", 3.5, 4, mpfr_acosh},
    Function{"atanh", 3.5, 1, mpfr_atanh},
};

/// The function's value, rounded to the 64 bits of a long double.
inline long double true_value(const Function& function, double x, double y) {
  MPFR_DECL_INIT(first, 64);
  MPFR_DECL_INIT(second, 64);
  MPFR_DECL_INIT(result, 64);
  mpfr_set_d(first, x, MPFR_RNDN);
  mpfr_set_d(second, y, MPFR_RNDN);
  if (function.binary != nullptr) {
    function.binary(result, first, second, MPFR_RNDN);
  } else {
    function.unary(result, first, MPFR_RNDN);
  }
  return mpfr_get_ld(result, MPFR_RNDN);
}

/// The error in units of the last place of `truth`. It is infinite for a wrong sign (of zero too) and for a wrong
/// NaN. Infinity counts as the number after the largest finite one.
template <class T>
double ulp_error(T value, long double truth) {
  using Limits = std::numeric_limits<T>;
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (std::isnan(value) || std::isnan(truth)) return std::isnan(value) == std::isnan(truth) ? 0 : kWrong;
  if (std::signbit(value) != std::signbit(truth)) return kWrong;

  const long double overflow = std::ldexp(1.0L, Limits::max_exponent);
  const long double got = std::min<long double>(std::abs(value), overflow);
  const long double wanted = std::min(std::abs(truth), overflow);
  const int exponent = std::clamp(std::ilogb(wanted), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(got - wanted), Limits::digits - 1 - exponent));
}

}  // namespace lanewise::math_test
