#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/compile/unit.h"

namespace lanewise::runtime {

/// The program whose one kernel computes an expression. Its body is one statement, whose value is the expression:
///
///     kernel expression(a: f32[size0], result: out f32[size0]) { result = 2 * a
///     }
///
/// The expression starts on line 1, so that its lines keep their numbers.
class ExpressionProgram {
 public:
  /// Checks the expression, to learn its type and rank. Throws `Error`.
  ExpressionProgram(std::string_view expression, std::span<const lw_operand> operands, const Options& options);

  ProgramText text() const { return {text_, start_, expression_.size()}; }

 private:
  /// A name that hides none of the user's.
  std::string fresh(std::string name) const;
  std::string array_type(const char* element, int rank, const std::string& dimension) const;
  /// The operands in `alike` share their dimensions with the result.
  std::string parameters(std::span<const std::string_view> alike) const;
  void write(const std::string& header);

  std::string_view expression_;
  std::span<const lw_operand> operands_;
  std::string text_;
  std::size_t start_ = 0;
};

}  // namespace lanewise::runtime
