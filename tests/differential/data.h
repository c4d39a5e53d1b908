#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "differential/random.h"

namespace lanewise::differential {

/// The integers from `first` up to, but not including, `end`.
struct Range {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// The elements of one argument. Each stream has a character of its own: small numbers, any bits, the edges of the
/// type, long runs, a ramp, or one value with rare outliers, so that ties, long searches and empty masks all occur.
class DataStream {
 public:
  /// With `nears_halves`, the edges of a float type include those at which it rounds to `f16` and `bf16`.
  DataStream(Random random, std::int32_t type, std::optional<Range> range, bool nears_halves = false);
  /// For `bit`, that is a byte of eight elements.
  void write_next(std::byte* element);

 private:
  enum class Values : std::uint8_t { Tiny, Small, Medium, AnyBits, Edges };
  enum class Order : std::uint8_t { Independent, Runs, Outliers, Ramp };

  std::uint64_t draw();
  std::uint64_t from_integer(std::int64_t value) const;
  std::uint64_t from_real(double value) const;
  std::uint64_t edge();
  std::uint64_t half_edge();
  std::uint64_t rounding_edge();
  std::uint64_t byte_of_bits();

  Random random_;
  std::int32_t type_;
  std::size_t size_;
  std::optional<Range> range_;
  bool nears_halves_;
  Values values_;
  Order order_;
  std::uint64_t usual_ = 0;
  std::int64_t ramp_ = 0;
  std::int64_t slope_ = 0;
};

/// `f16` or `bf16`.
bool is_half(std::int32_t type);
bool is_float(std::int32_t type);
/// Equal bits, or two NaNs, or with `ignore_zero_sign` two zeros.
bool same_element(std::int32_t type, const std::byte* a, const std::byte* b, bool ignore_zero_sign);
std::string element_text(std::int32_t type, const std::byte* element);

}  // namespace lanewise::differential
