#pragma once

#include "dsl/formula/builder.h"

/// Formulas on 16-bit floats.
namespace lanewise::dsl::formula {

/// NumPy computes each operation on 16-bit floats in f32, and rounds its result. So no other rule of a formula needs to
/// know those types.
class InSinglePrecision {
 public:
  /// Converts the `operands` that NumPy would take as 16-bit floats to f32.
  InSinglePrecision(Builder& build, std::span<Value> operands);

  /// Whether NumPy's operation has a 16-bit type.
  bool rounds() const { return half_ != Type::Void; }
  Type half() const { return half_; }
  Value rounded(const Value& result) const;

 private:
  Builder& build_;
  Type half_ = Type::Void;
};

}  // namespace lanewise::dsl::formula
