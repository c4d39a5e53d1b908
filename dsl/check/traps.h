#pragma once

#include <unordered_map>
#include <vector>

#include "dsl/check/facts.h"
#include "dsl/check/guards.h"
#include "dsl/reporter.h"

namespace lanewise::dsl {

/// Finds well-typed code whose value is not the one that it seems to have:
///
/// - a constant that its type cannot hold;
/// - 8- or 16-bit arithmetic that may wrap, and then widens by itself;
/// - an integer quotient that becomes a float by itself;
/// - `abs` of an unsigned difference.
///
/// One walk from the leaves up gives each node its `Facts`, which also pass through names. A node whose type is
/// `stated` is taken as it is computed.
class TrapFinder {
 public:
  explicit TrapFinder(Reporter& reporter) : reporter_(reporter) {
    path_.reserve(16);
    operands_.reserve(8);
  }

  /// Reports the traps in a whole expression.
  Facts check(const Expr& expr);
  /// The same for a part, which may be a constant that only the rest brings back into range.
  Facts inspect(const Expr& expr);
  /// `operand`, which had no type of its own, is written inside a conversion to `target`.
  void check_converted_literals(const Expr& operand, Op conversion, Type target);
  /// From now on, `symbol` has a value with these facts. A `var` may come to hold any other value too.
  void bind(const Symbol& symbol, Facts facts);
  /// Adds `value` to what `place` may hold, if that is a `var` that was bound.
  void follow_assignment(const Expr& place, const Expr& value);

  Guards& guards() { return guards_; }

 private:
  /// A node whose operands are being walked.
  struct Visit {
    const Expr* expr;
    std::size_t next_operand;
    std::size_t variables_before;
    std::size_t guard_count;
  };

  void walk(const Expr& root);
  void enter(const Expr& expr);
  bool recall(const Expr& expr);
  void conclude(const Expr& expr, std::size_t variables_before);
  Facts facts_of(const Expr& expr, std::span<Facts> operands);
  Facts variable(const Expr& expr);
  Facts table(const Table& table);
  Facts choice(const Expr& expr, std::span<Facts> operands);
  Facts conversion(const Expr& expr, Facts& operand);
  Facts operation(const Expr& expr, std::span<Facts> operands);
  void require_fit(const Expr& expr, Facts& facts);
  void require_fit(const Expr& parent, std::span<Facts> operands);

  Reporter& reporter_;
  Guards guards_;
  std::vector<Visit> path_;      // From the root to where the walk is.
  std::vector<Facts> operands_;  // A stack: those of the nodes on the path, as far as they have been walked.
  std::unordered_map<const Symbol*, Facts> bound_;
  std::unordered_map<const Table*, Range> tables_;
  std::unordered_map<const Expr*, Facts> shared_;  // Large trees without variables, as constants' mentions share.
  std::size_t variables_seen_ = 0;
};

}  // namespace lanewise::dsl
