#pragma once

#include <optional>

#include "dsl/reporter.h"
#include "dsl/tree.h"

namespace lanewise::dsl {

/// Works out the values that checking itself needs: the elements of tables, and exponents.
class ConstantEvaluator {
 public:
  explicit ConstantEvaluator(Reporter& reporter) : reporter_(reporter) {}

  /// Nothing if the scalar depends on a variable, would fail, or uses more than operators, built-in functions,
  /// elements of tables, and `fn`s of scalars without loops. Refuses the program past `kMaxConstantSteps`.
  std::optional<Bits> evaluate(const Expr& expr);

 private:
  class Activation;

  Reporter& reporter_;
  std::int64_t steps_ = 0;
  Position start_;
};

}  // namespace lanewise::dsl
