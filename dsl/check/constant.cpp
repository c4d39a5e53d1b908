#include "dsl/check/constant.h"

#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "dsl/chain.h"
#include "dsl/halves.h"
#include "dsl/limits.h"
#include "dsl/text.h"

namespace lanewise::dsl {

/// The locals of one call. At the top there are none, so no variable has a value.
class ConstantEvaluator::Activation {
 public:
  Activation(ConstantEvaluator& evaluator, std::size_t symbols) : evaluator_(evaluator), locals_(symbols) {
    spend(symbols);
  }

  std::optional<Bits> value(const Expr& expr) {
    spend(1);
    if (expr.rank != 0) return std::nullopt;
    if (expr.is_link && expr.kind != ExprKind::Conditional) return chain(expr);
    switch (expr.kind) {
      case ExprKind::Literal: return expr.bits;
      case ExprKind::Variable: return locals_.empty() ? std::nullopt : std::optional(locals_[expr.symbol->index]);
      case ExprKind::Operation:
      case ExprKind::LogicalAnd:
      case ExprKind::LogicalOr: return operation(expr, value(expr.arg(0)));
      case ExprKind::Conditional: return choice(expr);
      case ExprKind::Index:
      case ExprKind::Length: return from_table(expr);
      case ExprKind::Call: return first_result(expr, std::nullopt);
      default: return std::nullopt;
    }
  }

 private:
  enum class Outcome : std::uint8_t { Ended, Returned, NotConstant };

  void spend(std::size_t steps) {
    evaluator_.steps_ += static_cast<std::int64_t>(steps);
    if (evaluator_.steps_ > kMaxConstantSteps) refuse();
  }

  [[noreturn, gnu::noinline]] void refuse() const {
    evaluator_.reporter_.refuse(evaluator_.start_,
                                concat("the constants take too long: the limit is ", kMaxConstantSteps, " operations"));
  }

  [[gnu::noinline]] std::optional<Bits> chain(const Expr& outermost) {
    const Chain chain(outermost);
    spend(chain.links().size() - 1);
    std::optional<Bits> result = value(chain.innermost());
    for (const Expr* link : chain.links()) {
      if (!result) break;
      result = link->kind == ExprKind::Call ? first_result(*link, result) : operation(*link, result);
    }
    return result;
  }

  /// `first` is the value of the first operand.
  std::optional<Bits> operation(const Expr& expr, std::optional<Bits> first) {
    if (!first) return std::nullopt;
    if (expr.kind != ExprKind::Operation) {
      return (*first != 0) == (expr.kind == ExprKind::LogicalOr) ? first : value(expr.arg(1));
    }
    std::array<Bits, 3> args{*first};
    for (std::size_t index = 1; index < expr.args.size(); ++index) {
      const std::optional<Bits> arg = value(expr.arg(index));
      if (!arg) return std::nullopt;
      args[index] = *arg;
    }
    if (divides_integers(expr.op, expr.type) && args[1] == 0) return std::nullopt;
    return apply(expr.op, expr.type, expr.arg(0).type, {args.data(), expr.args.size()});
  }

  std::optional<Bits> choice(const Expr& outermost) {
    for (const Expr* arm = &outermost;; arm = inner_link(*arm)) {
      const std::optional<Bits> condition = value(arm->arg(0));
      if (!condition) return std::nullopt;
      if (*condition != 0 || !arm->is_link) return value(arm->arg(*condition != 0 ? 1 : 2));
    }
  }

  std::optional<Bits> from_table(const Expr& expr) {
    if (expr.arg(0).kind != ExprKind::Table) return std::nullopt;
    const Table& table = *expr.arg(0).table;
    const auto length = static_cast<Bits>(table.length);
    if (expr.kind == ExprKind::Length) return length;
    const Expr& subscript = expr.arg(1);
    const std::optional<Bits> index = subscript.kind == ExprKind::FromEnd ? length + subscript.bits : value(subscript);
    if (!index || *index >= length) return std::nullopt;
    Bits bits = 0;
    std::memcpy(&bits, &table.bytes[*index * size_of(table.type)], size_of(table.type));
    return is_half(table.type) ? std::bit_cast<std::uint32_t>(unpack_half(table.type, bits)) : wrap(table.type, bits);
  }

  [[gnu::noinline]] std::optional<Bits> first_result(const Expr& expr, std::optional<Bits> first) {
    std::vector<Bits> results;
    return call(expr, results, first) ? std::optional(results[0]) : std::nullopt;
  }

  /// `first` is the first argument, if that has been evaluated.
  bool call(const Expr& expr, std::vector<Bits>& results, std::optional<Bits> first = std::nullopt) {
    if (expr.callee->kind != FunctionKind::Fn || expr.callee->body.empty()) return false;
    Activation callee(evaluator_, expr.callee->symbol_count);
    for (std::size_t index = 0; index < expr.args.size(); ++index) {
      const std::optional<Bits> arg = index == 0 && first ? first : value(expr.arg(index));
      if (!arg) return false;
      callee.locals_[expr.callee->parameters[index].symbol->index] = *arg;
    }
    return callee.run(expr.callee->body, results) == Outcome::Returned;
  }

  bool values(const Stmt& stmt, std::vector<Bits>& results) {
    results.clear();
    if (stmt.values.size() == 1 && stmt.values[0]->kind == ExprKind::Call) return call(*stmt.values[0], results);
    for (const Expr* expr : stmt.values) {
      const std::optional<Bits> result = value(*expr);
      if (!result) return false;
      results.push_back(*result);
    }
    return true;
  }

  Outcome run(Block block, std::vector<Bits>& results) {
    for (const Stmt& stmt : block) {
      const Outcome outcome = stmt.kind == StmtKind::If ? run_if(stmt, results) : run_simple(stmt, results);
      if (outcome != Outcome::Ended) return outcome;
    }
    return Outcome::Ended;
  }

  Outcome run_if(const Stmt& stmt, std::vector<Bits>& results) {
    for (std::size_t index = 0; index < stmt.blocks.size(); ++index) {
      const std::optional<Bits> taken = index < stmt.values.size() ? value(*stmt.values[index]) : 1;
      if (!taken) return Outcome::NotConstant;
      if (*taken != 0) return run(stmt.blocks[index], results);
    }
    return Outcome::Ended;
  }

  Outcome run_simple(const Stmt& stmt, std::vector<Bits>& results) {
    const bool stores = stmt.kind == StmtKind::Let || stmt.kind == StmtKind::Assign;
    if ((!stores && stmt.kind != StmtKind::Return) || !values(stmt, results)) return Outcome::NotConstant;
    for (std::size_t index = 0; index < stmt.symbols.size(); ++index) {
      locals_[stmt.symbols[index]->index] = results[index];
    }
    for (std::size_t index = 0; index < stmt.places.size(); ++index) {
      if (stmt.places[index]->kind != ExprKind::Variable) return Outcome::NotConstant;
      locals_[stmt.places[index]->symbol->index] = results[index];
    }
    return stores ? Outcome::Ended : Outcome::Returned;
  }

  ConstantEvaluator& evaluator_;
  std::vector<Bits> locals_;
};

std::optional<Bits> ConstantEvaluator::evaluate(const Expr& expr) {
  if (expr.type >= Type::Void) return std::nullopt;
  start_ = expr.position;
  return Activation(*this, 0).value(expr);
}

}  // namespace lanewise::dsl
