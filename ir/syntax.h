#pragma once

#include <string_view>
#include <utility>

#include "ir/function.h"

/// What the printer and the parser must agree on. parser.h describes the text.
namespace lanewise::ir::syntax {

inline constexpr std::string_view kScalarNames[] = {"void", "bool", "i8", "i16", "i32", "i64", "f32", "f64"};

inline constexpr std::pair<std::uint8_t, std::string_view> kFlagNames[] = {
    {kFast, "fast"}, {kExtent, "extent"}, {kPureCall, "pure"}, {kStreaming, "streaming"}};

/// The type of a constant that has no suffix, as operand `position` of an instruction written with type `written`.
constexpr Type implied_type(Op op, Type written, std::size_t position) {
  if (op == Op::Select) return position == 0 ? kBool : written;
  if (op == Op::Broadcast) return written.element();
  if (op == Op::Phi || op == Op::Shuffle) return written;
  const Signature signature = info(op).signature;
  return signature == Signature::Special || signature == Signature::Conversion ? kI64 : written;
}

}  // namespace lanewise::ir::syntax
