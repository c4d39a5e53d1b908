#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "dsl/program.h"

namespace lanewise::dsl {

using ::testing::HasSubstr;

/// A line for each diagnostic: `line:column: error: message (hint)`.
inline std::string diagnostics_of(std::string_view source) {
  std::string text;
  for (const Diagnostic& each : check(source).diagnostics) {
    text += std::to_string(each.position.line) + ":" + std::to_string(each.position.column);
    text += each.severity == Severity::Error ? ": error: " : ": warning: ";
    text += each.message + (each.hint.empty() ? "" : " (" + each.hint + ")") + "\n";
  }
  return text;
}

/// A kernel with a value of most kinds at hand, whose `body` starts on line 2.
inline std::string in_kernel(std::string_view body) {
  return "kernel k(flag: bool, b: u8, k: i32, u: u32, a: f32, d: f64, x: f32[n], m: f32[n, n], y: mut f32[n]) {\n" +
         std::string(body) + "\n}";
}

}  // namespace lanewise::dsl
