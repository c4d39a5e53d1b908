#include "dsl/check/number.h"

#include <bit>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>

#include "dsl/operation.h"

namespace lanewise::dsl {
namespace {

std::optional<Bits> parse_integer(std::string_view digits) {
  int base = 10;
  if (digits.starts_with("0x") || digits.starts_with("0X")) base = 16;
  if (digits.starts_with("0b") || digits.starts_with("0B")) base = 2;
  if (base != 10) digits.remove_prefix(2);
  Bits value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ec != std::errc()) return std::nullopt;
  return value;
}

/// Unlike `from_chars`, this rounds what is out of range to infinity or zero.
Bits parse_float(const std::string& digits, Type type) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  if (type == Type::F32) return std::bit_cast<std::uint32_t>(strtof_l(digits.c_str(), nullptr, plain));
  return std::bit_cast<Bits>(strtod_l(digits.c_str(), nullptr, plain));
}

}  // namespace

std::optional<Bits> Number::as(Type type) const {
  std::string digits(text);
  std::erase(digits, '_');
  const std::optional<Bits> magnitude = is_float ? std::nullopt : parse_integer(digits);
  if (dsl::is_float(type)) {
    if (!magnitude && (text.starts_with("0b") || text.starts_with("0B"))) return std::nullopt;
    const Bits bits = magnitude ? apply(Op::Convert, type, Type::U64, {&*magnitude, 1}) : parse_float(digits, type);
    return negative ? bits ^ Bits { 1 } << (width_of(type) - 1) : bits;
  }
  if (!magnitude || !is_integer(type) || *magnitude > (negative ? -min_of(type) : max_of(type))) return std::nullopt;
  return negative ? -*magnitude : *magnitude;
}

bool Number::is_out_of_range(Type type, Bits bits) const {
  const auto value = std::bit_cast<double>(apply(Op::Convert, Type::F64, type, {&bits, 1}));
  if (std::isinf(value)) return text != "inf";
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const std::string_view digits = text.substr(0, text.find_first_of(is_hexadecimal ? "pP" : "eE"));
  return is_float && value == 0 && digits.find_first_not_of("0xX._") != std::string_view::npos;
}

}  // namespace lanewise::dsl
