#include "cli/arrays/number.h"

#include <bit>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cli/arrays/convert.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

template <class T, class... Base>
std::errc parse_whole(std::string_view text, T& value, Base... base) {
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value, base...);
  return result.ptr == end ? result.ec : std::errc::invalid_argument;
}

std::optional<bool> parse_truth(std::string_view text) {
  if (equal_ignoring_case(text, "true")) return true;
  if (equal_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

/// Respells what people write and `from_chars` does not take: "+1", a typographic minus, "0xFF" and "TRUE".
std::string plain_spelling(std::string_view text) {
  if (const std::optional<bool> truth = parse_truth(text)) return *truth ? "1" : "0";
  std::string sign;
  if (consume(text, "-") || consume(text, "\u2212")) {
    sign = "-";
  } else if (consume(text, "+") && text.starts_with('-')) {
    return "";
  }
  std::string_view digits = text;
  std::uint64_t value = 0;
  if (consume(digits, "0x") && parse_whole(digits, value, 16) == std::errc()) return sign + std::to_string(value);
  return sign + std::string(text);
}

template <class T>
bool parse_plain(std::string_view text, T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    const std::errc error = parse_whole(text, value);
    if (error != std::errc::result_out_of_range) return error == std::errc();
    value = static_cast<T>(std::strtod(std::string(text).c_str(), nullptr));  // Too small rounds; too large fails.
    return std::isfinite(value);
  } else {
    if constexpr (!std::is_same_v<T, bool>) {
      if (parse_whole(text, value) == std::errc()) return true;
    }
    // "3.0" and "1e3" are integers too, as far as a double is sure to hold them.
    double real = 0;
    return parse_whole(text, real) == std::errc() && std::abs(real) < 0x1p53 && convert_exactly(real, value);
  }
}

/// The double next to `text` on one side: FE_DOWNWARD or FE_UPWARD.
double parse_towards(int direction, std::string_view text) {
  const std::string terminated(text);
  const int usual = std::fegetround();
  std::fesetround(direction);
  const double value = std::strtod(terminated.c_str(), nullptr);
  std::fesetround(usual);
  return value;
}

/// Of the doubles around `text`, the odd one. Rounding that again gives what rounding the text once would.
double parse_to_odd(std::string_view text) {
  const double below = parse_towards(FE_DOWNWARD, text);
  return std::bit_cast<std::uint64_t>(below) % 2 == 1 ? below : parse_towards(FE_UPWARD, text);
}

template <IsHalfFloat T>
bool parse_plain(std::string_view text, T& value) {
  double wide = 0;
  if (!parse_plain(text, wide)) return false;
  value = T(wide);
  if (!std::isfinite(wide)) return true;
  const bool is_near_tie = T(std::nextafter(wide, -INFINITY)) != T(std::nextafter(wide, INFINITY));
  if (is_near_tie) value = T(parse_to_odd(text));
  return std::isfinite(float{value});
}

template <class T>
bool parse(std::string_view text, T& value) {
  return parse_plain(text, value) || parse_plain(plain_spelling(text), value);
}

template <class T>
void append_shortest(std::string& text, T value) {
  char digits[32];
  const std::string_view written(digits, std::to_chars(digits, std::end(digits), value).ptr);
  if constexpr (std::is_same_v<T, float>) {
    // Most readers parse a double and round it again, which a very few shortest floats do not survive.
    double wide = 0;
    parse_whole(written, wide);
    if (static_cast<float>(wide) != value) return append_shortest<double>(text, value);
  }
  text += written;
  if (std::is_floating_point_v<T> && written.find_first_of(".en") == std::string_view::npos) text += ".0";
}

double round_to_digits(double value, int digit_count) {
  char digits[32];
  char* end = std::to_chars(digits, std::end(digits), value, std::chars_format::scientific, digit_count - 1).ptr;
  std::from_chars(digits, end, value);
  return value;
}

/// The decimal number with the fewest digits that rounds to `value`, which is finite and not zero.
template <IsHalfFloat T>
double shortest_decimal(T value) {
  const double exact = value;
  // At a power of two, the numbers that round to the value reach further on one side.
  const double centre = (value.neighbour(-1) + 2 * exact + value.neighbour(1)) / 4;
  for (int digit_count = 1;; ++digit_count) {
    for (const double aim : {exact, centre}) {
      const double decimal = round_to_digits(aim, digit_count);
      if (T(decimal) == value) return decimal;
    }
  }
}

template <IsHalfFloat T>
void append_shortest(std::string& text, T value) {
  const double exact = value;
  if (exact == 0 || std::isinf(exact)) return append_shortest(text, exact);
  std::string digits;
  append_shortest(digits, shortest_decimal(value));
  // As for f32, a whole number is not padded with zeros: 65504.0 is no longer than 65500.0.
  if (digits.ends_with(".0")) return append_shortest(text, exact);
  text += digits;
}

}  // namespace

bool is_number(std::string_view text) {
  double value = 0;
  return parse_whole(plain_spelling(text), value) != std::errc::invalid_argument;
}

lw_type natural_type(std::string_view text) {
  if (parse_truth(text)) return LW_BOOL;
  const std::string plain = plain_spelling(text);
  if (std::int64_t value = 0; parse_whole(plain, value) == std::errc()) return LW_I64;
  if (std::uint64_t value = 0; parse_whole(plain, value) == std::errc()) return LW_U64;
  return LW_F64;
}

bool is_wider_natural_type(lw_type type, lw_type other) {
  // The four happen to be declared from narrow to wide.
  static_assert(LW_BOOL < LW_I64 && LW_I64 < LW_U64 && LW_U64 < LW_F64);
  return type > other;
}

NumberCollector::NumberCollector(std::optional<lw_type> type) : type_(type.value_or(LW_BOOL)), type_is_open_(!type) {}

bool NumberCollector::add(std::string_view text) {
  if (type_is_open_ && type_ != LW_F64) {
    const lw_type needed = natural_type(text);
    if (is_wider_natural_type(needed, type_) && is_number(text)) widen(needed);
  }
  return append(text);
}

bool NumberCollector::append(std::string_view text) {
  return with_type(type_, [&](auto value) {
    if (!parse(text, value)) return false;
    const std::size_t used = count_ * sizeof value;
    if (used == storage_.size()) {
      Buffer larger = Buffer::zeros(std::max<std::size_t>(used * 8, 4096));
      std::ranges::copy(storage_.bytes(), larger.data());
      storage_ = std::move(larger);
    }
    std::memcpy(storage_.data() + used, &value, sizeof value);
    ++count_;
    return true;
  });
}

void NumberCollector::widen(lw_type type) {
  const Array so_far = {type_, {static_cast<std::int64_t>(count_)}, false, storage_};
  const std::size_t count = std::exchange(count_, 0);
  type_ = type;
  storage_ = {};
  for (std::size_t position = 0; position < count; ++position) {
    const std::string text = format_element(so_far, position);
    if (!append(text)) throw Failure(explain_refusal(text));
  }
}

std::string NumberCollector::explain_refusal(std::string_view text) const {
  if (!is_number(text)) return quote(text) + " is not a number";
  const std::string problem = quote(text) + " is not a value of type " + lw_type_name(type_);
  return problem + "; correct it, or use a type that holds it";
}

Array NumberCollector::finish(Shape shape) const {
  lw_type type = type_ == LW_BIT ? LW_BOOL : type_;
  if (type_is_open_ && count_ == 0) type = LW_F64;
  return {.type = type, .shape = std::move(shape), .elements = storage_.slice(0, count_ * lw_type_size(type))};
}

void append_element(std::string& text, const Array& array, std::size_t position) {
  with_type(array.type, [&]<class T>(T) {
    const T value = array.at<T>(position);
    if constexpr (std::is_same_v<T, bool>) {
      text += value ? "true" : "false";
    } else if (std::isnan(static_cast<double>(value))) {
      text += "nan";
    } else {
      append_shortest(text, value);
    }
  });
}

std::string format_element(const Array& array, std::size_t position) {
  std::string text;
  append_element(text, array, position);
  return text;
}

}  // namespace lanewise::cli
