#pragma once

#include <optional>

#include "dsl/formula/builder.h"

namespace lanewise::dsl::formula {

/// Which elements of a part of a formula reach the result, as far as the enclosing `where`s decide.
///
/// `where` computes both sides, as NumPy does, but `where(d != 0, k // d, 0)` must not fail. So a division that may
/// be by zero gets a copy of the conditions around it, and fails only for an element that they keep.
class Guard {
 public:
  /// Keeps everything.
  Guard() = default;
  static Guard keeping_nothing(Builder& build);

  /// For the side of a `where` that is chosen if `condition` holds.
  Guard narrowed(Builder& build, const Value& condition) const;
  /// For the operand of a reduction or of `cumsum`, where one element affects others.
  Guard pooled(Builder& build) const;

  bool keeps_everything() const { return !kept_; }
  bool has_conditions() const { return kept_ && !kept_->is_constant(); }
  /// A `bool` that says, wherever `divisor` is zero, whether that matters. It is a scalar if `divisor` is.
  Value minds_zero(Builder& build, const Value& divisor) const;

 private:
  explicit Guard(const Value& kept) : kept_(kept) {}

  std::optional<Value> kept_;
};

}  // namespace lanewise::dsl::formula
