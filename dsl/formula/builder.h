#pragma once

#include <initializer_list>
#include <string_view>

#include "dsl/arena.h"
#include "dsl/check/rules.h"
#include "dsl/formula/value.h"
#include "dsl/reporter.h"

namespace lanewise::dsl::formula {

/// Writes kernel syntax in which every conversion is spelt out. All of it gets the position of the user's operator.
/// An error gives up, with `Reporter::GiveUp`.
class Builder {
 public:
  using List = std::initializer_list<Value>;

  Builder(Arena& arena, Reporter& reporter) : arena_(arena), reporter_(reporter), helpers_(arena) {}

  /// Sets the position of what is written from now on.
  void move_to(Position position) { position_ = position; }
  [[noreturn]] void refuse(std::string_view message, std::string_view hint = {}) const;
  void require(std::string_view name, Domain domain, Type type) const;

  // Python's constants.
  Value boolean(bool value);
  Value integer(const BigInteger& value);
  Value real(double value) const;

  Value literal(Type type, Bits bits);
  /// As the conversion `type(value)` in a kernel.
  Value convert(const Value& value, Type type);
  /// As NumPy converts an operand: it is an error if `type` cannot hold a Python integer.
  Value promote(const Value& value, Type type);
  /// As `numpy.asarray` types a Python number.
  Value typed(const Value& value);
  /// Marks narrow arithmetic as meant to wrap, which a kernel must say before it widens the result.
  Value wrapped(const Value& value);

  // Each of these gives a `type`, at the highest rank among its operands. Those must not be constants.
  Value write(syntax::Node node, Type type, Values args);
  Value unary(TokenKind op, const Value& a);
  Value binary(TokenKind op, const Value& a, const Value& b);
  Value call(std::string_view builtin, Type type, Values args);
  Value call(std::string_view builtin, Type type, List args) { return call(builtin, type, Values(args)); }
  Value call_along(const ArrayRule& rule, Type type, const Value& array, Along along);
  /// Calls a new `fn`, which can use its parameters `a`, `b` and `c` many times though they are computed once.
  Value helper(std::string_view body, Type type, List args);

  Arena& arena() const { return arena_; }
  Reporter& reporter() const { return reporter_; }
  std::span<const syntax::Item> helpers() const { return helpers_.span(); }

 private:
  Value number(syntax::NodeKind kind, std::string_view digits, Type type);

  Arena& arena_;
  Reporter& reporter_;
  ArenaList<syntax::Item> helpers_;
  Position position_;
  std::int64_t constant_bits_ = 0;  // In all the integers so far, which bounds the time spent on them.
};

}  // namespace lanewise::dsl::formula
