#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "dsl/formula/guard.h"
#include "dsl/formula/operand.h"

namespace lanewise::dsl::formula {

/// Walks a formula's syntax, resolves its names, and hands each operation to NumPy's rules or to Python's.
///
/// It reports mistakes in names and types. Most in ranks and subscripts pass into the kernel, for the checker to find.
class Translator {
 public:
  Translator(Builder& build, std::span<const Operand> operands);

  Value translate(const syntax::Node& node, const Guard& guard);

 private:
  Value combine(const syntax::Node& node, std::span<Value> args, const Guard& guard);
  Value in_any_precision(const syntax::Node& node, std::span<Value> args, const Guard& guard);
  Value name(std::string_view text);
  Value constant(std::string_view text);
  Value unary(TokenKind op, const Value& a);
  Value binary(TokenKind op, const Value& a, const Value& b, const Guard& guard);
  Value logical(TokenKind op, const Value& a, const Value& b);
  Value conversion(const syntax::Node& node, Values args);
  Value clip(const syntax::Node& node, const Guard& guard);
  Value pooling(const syntax::Node& node, const Guard& guard);
  Value index(const syntax::Node& node, const Guard& guard);
  Value subscript(const syntax::Node& node, const Guard& guard);
  Value bound(const syntax::Node& node, const Guard& guard);
  bool is_new_axis(const syntax::Node& node) const;
  Value call(const syntax::Node& node, const Guard& guard);
  Value operator_chain(const syntax::Node& outermost, const Guard& guard);
  Value conditional(const syntax::Node& outermost, const Guard& guard);
  Value choose(const syntax::Node& node, Values args);
  Value where(const syntax::Node& node, const Guard& guard);
  Value of_whole_array(const syntax::Node& node, const ArrayRule& rule, const Guard& guard);
  Value with_operands(const syntax::Node& node, const Guard& guard);

  Builder& build_;
  std::unordered_map<std::string_view, const Operand*> operands_;
};

}  // namespace lanewise::dsl::formula
