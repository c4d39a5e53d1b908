#include "differential/data.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>

#include "lanewise/lanewise.h"

namespace lanewise::differential {
namespace {

bool is_signed(std::int32_t type) { return type >= LW_I8 && type <= LW_I64; }

std::uint64_t read_bits(std::int32_t type, const std::byte* element) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, lw_type_size(type));
  return bits;
}

constexpr std::uint64_t kHalfSign = 0x8000;
constexpr std::uint64_t kF16Infinity = 0x7C00;
constexpr std::uint64_t kBf16Infinity = 0x7F80;

double from_f16(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & kHalfSign) != 0 ? -magnitude : magnitude;
}

/// Rounds towards zero, which is good enough for making data.
std::uint64_t to_f16(double value) {
  const std::uint64_t sign = std::signbit(value) ? kHalfSign : 0;
  const double magnitude = std::abs(value);
  if (!(magnitude < 65536)) return sign | kF16Infinity;
  const int exponent = std::ilogb(std::max(magnitude, 0x1p-14));
  const auto significand = static_cast<std::uint64_t>(std::ldexp(magnitude, 10 - exponent));
  return sign | ((static_cast<std::uint64_t>(exponent + 14) << 10) + significand);
}

double read_real(std::int32_t type, const std::byte* element) {
  const std::uint64_t bits = read_bits(type, element);
  if (type == LW_F16) return from_f16(bits);
  if (type == LW_BF16) return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
  return type == LW_F32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

}  // namespace

bool is_half(std::int32_t type) { return type == LW_F16 || type == LW_BF16; }
bool is_float(std::int32_t type) { return type == LW_F32 || type == LW_F64 || is_half(type); }

DataStream::DataStream(Random random, std::int32_t type, std::optional<Range> range, bool nears_halves)
    : random_(random), type_(type), size_(lw_type_size(type)), range_(range), nears_halves_(nears_halves) {
  using enum Values;
  using enum Order;
  values_ = random_.pick({Tiny, Small, Small, Medium, Medium, AnyBits, AnyBits, Edges});
  order_ = random_.pick({Independent, Independent, Independent, Independent, Independent, Runs, Outliers, Ramp});
  usual_ = draw();
  ramp_ = range_ ? range_->first : random_.between(-40, 40);
  slope_ = range_ ? 1 : random_.pick({-1, 1});
}

std::uint64_t DataStream::from_real(double value) const {
  if (type_ == LW_F16) return to_f16(value);
  if (type_ == LW_BF16) return std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16;
  return type_ == LW_F32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                         : std::bit_cast<std::uint64_t>(value);
}

std::uint64_t DataStream::from_integer(std::int64_t value) const {
  return is_float(type_) ? from_real(static_cast<double>(value)) : static_cast<std::uint64_t>(value);
}

/// At or next to zero, the least normal number, one, infinity or the first quiet NaN.
std::uint64_t DataStream::half_edge() {
  const std::uint64_t infinity = type_ == LW_F16 ? kF16Infinity : kBf16Infinity;
  const std::uint64_t least_normal = kHalfSign - infinity;
  const std::uint64_t landmark =
      random_.pick<std::uint64_t>({0, 0, least_normal, from_real(1), infinity, infinity, infinity + least_normal / 2});
  const std::uint64_t bits = landmark + random_.pick({-1, 0, 0, 1});
  return random_.percent(50) ? bits : bits ^ kHalfSign;
}

/// At or next to a tie between two values of `f16` or `bf16`.
std::uint64_t DataStream::rounding_edge() {
  const double tie = random_.pick<double>(
      {0x1p-25, 0x3p-25, 0x7FFp-25, 0x1.002p0, 0x1.006p0, 65520, 0x1p-134, 0x3p-134, 0x1.01p0, 0x1.03p0, 0x1.FFp127});
  const std::uint64_t bits = from_real(random_.percent(50) ? tie : -tie);
  return bits + random_.between(-1, 1);
}

std::uint64_t DataStream::byte_of_bits() {
  const std::uint64_t one_bit = std::uint64_t{1} << random_.between(0, 7);
  switch (values_) {
    case Values::Tiny: return random_.percent(85) ? 0 : one_bit;
    case Values::Edges: return random_.percent(85) ? 0xFF : ~one_bit;
    default: return random_.bits();
  }
}

std::uint64_t DataStream::edge() {
  if (is_half(type_)) return half_edge();
  if (nears_halves_ && is_float(type_) && random_.percent(60)) return rounding_edge();
  if (!is_float(type_)) {
    const auto top = static_cast<std::int64_t>(size_ * 8 - 1);
    const std::uint64_t power = std::uint64_t{1} << (random_.percent(50) ? top : random_.between(0, top));
    return random_.pick<std::uint64_t>({0, power, power, 0 - power}) + random_.between(-1, 1);
  }
  using Limits = std::numeric_limits<float>;
  const double magnitude = random_.pick<double>({0,
                                                 0,
                                                 0,
                                                 0.5,
                                                 1,
                                                 1.5,
                                                 2.5,
                                                 127.5,
                                                 256,
                                                 32768,
                                                 0x1p23,
                                                 0x1p31,
                                                 0x1p32,
                                                 0x1p52,
                                                 0x1p63,
                                                 0x1p64,
                                                 5e-324,
                                                 Limits::denorm_min(),
                                                 Limits::max(),
                                                 Limits::infinity(),
                                                 Limits::quiet_NaN(),
                                                 Limits::quiet_NaN()});
  const bool has_neighbours = magnitude >= 0.5 && magnitude < Limits::max();
  return from_real(random_.percent(50) ? magnitude : -magnitude) + (has_neighbours ? random_.between(-1, 1) : 0);
}

std::uint64_t DataStream::draw() {
  if (range_) {
    const std::int64_t last = range_->end > range_->first ? range_->end - 1 : range_->first;
    return from_integer(random_.between(range_->first, last));
  }
  if (type_ == LW_BIT) return byte_of_bits();
  // Any byte but 0 is true.
  if (type_ == LW_BOOL) return random_.percent(50) ? 0 : random_.pick({1, 1, 1, 2, 0x80, 0xFF});
  const std::int64_t sign = is_signed(type_) || is_float(type_) ? -1 : 0;
  switch (values_) {
    case Values::Tiny: return from_integer(random_.between(2 * sign, 2));
    case Values::Small: return random_.percent(2) ? edge() : from_integer(random_.between(20 * sign, 20));
    case Values::Medium: {
      const std::int64_t value = random_.between(40'000 * sign, 40'000);
      return is_float(type_) ? from_real(static_cast<double>(value) / 9973) : from_integer(value);
    }
    case Values::AnyBits: return random_.bits();
    default: return edge();
  }
}

void DataStream::write_next(std::byte* element) {
  std::uint64_t bits = usual_;
  if (order_ == Order::Ramp) {
    bits = from_integer(ramp_);
    const bool wraps = __builtin_add_overflow(ramp_, slope_ * random_.between(0, 2), &ramp_);
    if (range_ && (wraps || ramp_ >= range_->end)) ramp_ = range_->first;
  } else if (order_ == Order::Independent || random_.percent(order_ == Order::Runs ? 10 : 3)) {
    bits = draw();
    if (order_ == Order::Runs) usual_ = bits;
  }
  std::memcpy(element, &bits, size_);
}

bool same_element(std::int32_t type, const std::byte* a, const std::byte* b, bool ignore_zero_sign) {
  if (read_bits(type, a) == read_bits(type, b)) return true;
  if (!is_float(type)) return false;
  const double x = read_real(type, a);
  const double y = read_real(type, b);
  return (std::isnan(x) && std::isnan(y)) || (ignore_zero_sign && x == y);
}

std::string element_text(std::int32_t type, const std::byte* element) {
  if (is_float(type)) {
    char text[32];
    std::snprintf(text, sizeof text, type == LW_F64 ? "%.17g" : "%.9g", read_real(type, element));
    return text;
  }
  const std::uint64_t bits = read_bits(type, element);
  const std::size_t unused = 64 - 8 * lw_type_size(type);
  return is_signed(type) ? std::to_string(static_cast<std::int64_t>(bits << unused) >> unused) : std::to_string(bits);
}

}  // namespace lanewise::differential
