#pragma once

#include <string>

#include "analysis/analyses.h"
#include "ir/parser.h"
#include "ir/verifier.h"

namespace lanewise::analysis {

inline constexpr LoopId kOuter{0};
inline constexpr LoopId kInner{1};

/// A function in text form, verified and analysed.
struct Analysed {
  explicit Analysed(const std::string& text) : function(parse_and_verify(text, names)), analyses(function) {}

  ir::ValueId operator[](const char* value) const { return names.values.at(value); }
  ir::BlockId block(const char* name) const { return names.blocks.at(name); }

  static ir::Function parse_and_verify(const std::string& text, ir::Names& names) {
    ir::Function function = ir::parse(text, &names);
    ir::verify(function, ir::Form::Ssa);
    return function;
  }

  ir::Names names;
  ir::Function function;
  Analyses analyses;
};

/// `for %i in 0..%n { body }`, where %n is an extent and %k and %base are any numbers. The body starts in the block
/// `body` and may add more; the loop goes round from the block `latch`. `phis` join %i in the header.
inline std::string counted_loop(const std::string& body, const std::string& phis = "") {
  return R"(
    entry:
      %n = argument i64 #5 extent
      %k = argument i64 #6
      %base = argument i64 #7
      jump head
    head:
      %i = phi i64 [entry: 0], [latch: %next]
    )" + phis +
         R"(
      %more = slt i64 %i, %n
      branch %more, body, done
    body:
    )" + body +
         R"(
      jump latch
    latch:
      %next = add i64 %i, 1
      jump head
    done:
      return)";
}

}  // namespace lanewise::analysis
