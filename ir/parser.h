#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ir/function.h"

namespace lanewise::ir {

struct ParseError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What the text called things, as in `values.at("%i")` and `blocks.at("loop")`.
struct Names {
  std::map<std::string, ValueId, std::less<>> values;
  std::map<std::string, BlockId, std::less<>> blocks;
};

/// Reads what `print` writes, for tests. It does not verify, so it also reads unreachable and malformed code.
///
///     array @y f32 in @x overlaps            ; optional: an array is also declared by its first access
///     entry:
///       %n = argument i64 #5 extent          ; #5 is `imm`; the flags are fast, extent, pure and streaming
///       %x = argument i64 #6
///       jump head
///     head: loop 0                           ; optional: `cold`, and the source loop
///       %i = phi i64 [entry: 0], [body: %next] $i
///       %more = slt i64 %i, %n               ; a comparison shows its operands' type
///       branch %more, body, done
///     body:
///       store @x %x, %i, 1.5:f32             ; line 3
///       %next = add i64 %i, 1
///       jump head
///     done:
///       return                               ; or `fail %i, %n #0`
///
/// Constants are `7`, `1.5`, `0x7fc00001` (bits), `true`, `poison`, `<1 2 3 4>` and `&16` (an address in the bytes of
/// the `data` lines, which are hexadecimal). They take a `:type` where the instruction does not imply one. A shuffle
/// ends in its pattern, such as `<0 4 _ z>`. `%7` and `b3` keep those ids. Blocks are in `order` as written, and so are
/// each block's predecessors. Throws `ParseError`.
Function parse(std::string_view text, Names* names = nullptr);

}  // namespace lanewise::ir
