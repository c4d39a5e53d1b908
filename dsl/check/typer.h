#pragma once

#include <span>

#include "dsl/arena.h"
#include "dsl/check/constant.h"
#include "dsl/check/hints.h"
#include "dsl/check/number.h"
#include "dsl/check/rules.h"
#include "dsl/check/traps.h"
#include "dsl/reporter.h"
#include "dsl/tree.h"

namespace lanewise::dsl {

class Module;
using Exprs = std::span<const Expr* const>;

constexpr bool is_untyped(Type type) { return type == Type::AnyNumber || type == Type::AnyFloat; }

/// Builds typed expressions from checked operands: the rules of conversion, and of how literals get their types.
///
/// An expression of literals stays untyped until a context asks for a type, and is then copied with it, so a
/// constant can be asked many times. An error gives an expression of `Type::Error`, which causes no further ones.
class Typer {
 public:
  Typer(Module& module, Arena& arena, Reporter& reporter)
      : module_(module), arena_(arena), reporter_(reporter), constants_(reporter), traps_(reporter) {}

  const Expr* error(Position position, std::string_view message, std::string_view hint = {});
  static const Expr* error();

  /// A node whose size and depth are known to be within the limits. `args` must lie in the arena.
  Expr* make(ExprKind kind, Type type, int rank, Position position, Exprs args = {});
  const Expr* literal(Type type, Bits bits, Position position);
  const Expr* number(Number number, Position position);
  const Expr* variable(const Symbol& symbol, Position position);
  const Expr* call(const Function& callee, int rank, Position position, Exprs args);
  /// A constant's expression, as mentioned at `position`.
  const Expr* mention(const Expr* value, Position position);

  /// An operator or element-wise built-in function. It may change `args`, which must lie in the arena.
  const Expr* operate(const Rule& rule, Position position, std::span<const Expr*> args);
  /// Gives an untyped expression the type, or converts a typed one if no value can be lost.
  const Expr* coerce(const Expr* expr, Type type);
  /// The same for a place of any type, which rounds if it is `f16` or `bf16`.
  const Expr* store(const Expr* expr, Type place);
  /// A new array with the elements of this one.
  const Expr* copy(const Expr* array);
  const Expr* transpose(const Expr* array, Position position);
  /// `array` has a type.
  const Expr* of_whole_array(const ArrayRule& rule, const Expr* array, Along along, Position position);
  /// An index or a bound: as `integer`, but a negative literal counts from the end.
  const Expr* subscript(const Expr* expr);
  /// Types an expression that has no context.
  const Expr* settle(const Expr* expr);
  /// An index, bound, dimension or count, as an I64.
  const Expr* integer(const Expr* expr);
  /// A conversion that the program spells out.
  const Expr* convert(const Expr* expr, Type type, Position position, Op op = Op::Convert);
  /// A conversion that the language makes by itself.
  const Expr* widen(const Expr* expr, Type type, Position position);
  /// `expr`, marked as `stated`.
  const Expr* state(const Expr* expr);
  /// The rank of an element-wise operation on `args`; nothing after an error.
  static std::optional<int> common_rank(Exprs args);
  bool require(std::string_view name, Domain domain, Type type, Position position);

  std::optional<Bits> evaluate(const Expr& expr) { return constants_.evaluate(expr); }
  TrapFinder& traps() { return traps_; }

 private:
  struct Untyped;

  void measure(Expr& expr, std::uint32_t own_size, std::uint32_t own_depth, std::uint32_t step);
  const Expr* defer(const Rule& rule, Type type, int rank, Position position, Exprs args);
  const Expr* build(const Rule& rule, Type type, int rank, Position position, std::span<const Expr*> args);
  const Expr* power(Position position, int rank, std::span<const Expr*> args);
  const Expr* matrix_product(const Rule& rule, Position position, std::span<const Expr*> args);
  std::string_view function_for_power(Exprs args);
  std::optional<std::int64_t> integer_exponent(const Expr* exponent, Type base);
  Type common_type(const Rule& rule, Position position, Exprs args);
  const Expr* coerce_chain(const Expr& outermost, Type type);
  const Expr* give_type(const Untyped& literal, Type type);
  const Expr* refuse_conversion(const Expr& expr, Type type);
  const Expr* count(const Expr* expr);
  Operand operand_of(const Expr& expr);
  const Expr* refuse_domain(const Rule& rule, Type type, Position position, Exprs args);
  void refuse_mixture(const Rule& rule, Position position, const Expr& widest, const Expr& other);

  Module& module_;
  Arena& arena_;
  Reporter& reporter_;
  ConstantEvaluator constants_;
  TrapFinder traps_;
};

}  // namespace lanewise::dsl
