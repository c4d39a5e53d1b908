#include "frontend/walk/facts.h"

#include <algorithm>

#include "dsl/chain.h"
#include "frontend/emit/operations.h"

namespace lanewise::frontend {
namespace {

using dsl::Expr;
using dsl::ExprKind;
using dsl::Stmt;
using dsl::StmtKind;

void collect_assigned(std::span<const dsl::Block> blocks, ir::SmallVector<const dsl::Symbol*, 8>& symbols) {
  for (const dsl::Block block : blocks) {
    for (const Stmt& stmt : block) {
      for (const Expr* place : stmt.places) {
        if (place->kind == ExprKind::Variable && place->rank == 0) symbols.push_back(place->symbol);
      }
      collect_assigned(stmt.blocks, symbols);
    }
  }
}

class UsageWalk {
 public:
  UsageWalk(const dsl::Function& function, ArrayUsage& usage) : usage_(usage) {
    usage.symbols.resize(function.symbol_count);
  }

  void walk(dsl::Block block) {
    for (const Stmt& stmt : block) {
      const bool is_loop = stmt.kind == StmtKind::While || stmt.kind == StmtKind::For;
      loop_depth_ += is_loop ? 1 : 0;
      const std::size_t first_write = usage_.writes.size();
      walk(stmt);
      if (is_loop) usage_.writes_of_loops[&stmt] = {first_write, usage_.writes.size()};
      loop_depth_ -= is_loop ? 1 : 0;
    }
  }

 private:
  void walk(const Stmt& stmt) {
    const bool names_view = stmt.kind == StmtKind::Let && stmt.values[0]->is_view();
    for (const Expr* place : stmt.places) walk(*place, nullptr);
    for (const Expr* value : stmt.values) walk(*value, value->rank != 0 && !names_view ? &stmt : nullptr);
    for (const Expr* place : stmt.places) {
      if (place->rank != 0 || place->kind == ExprKind::Index) write(*place);
    }
    for (const dsl::Symbol* symbol : stmt.symbols) {
      const dsl::Symbol* root = names_view ? root_of(*stmt.values[0]) : nullptr;
      usage_.symbols[symbol->index] = {.root = root, .defined_at = ++time_, .loop_depth = loop_depth_};
    }
    for (const dsl::Block block : stmt.blocks) walk(block);
  }

  /// `pass` identifies the loop that takes the elements of an array `expr` one by one, if there is one.
  void walk(const Expr& expr, const void* pass) {
    if (expr.kind == ExprKind::Variable && expr.rank != 0) read(*expr.symbol, pass);
    const bool computes_array = expr.rank != 0 || (expr.kind == ExprKind::Index && !expr.arg(0).is_view());
    array_depth_ += computes_array ? 1 : 0;
    std::size_t position = 0;
    dsl::for_each_operand(expr, [&](const Expr& operand) { walk(operand, pass_over_operand(expr, position++, pass)); });
    array_depth_ -= computes_array ? 1 : 0;

    for (std::size_t k = 0; expr.kind == ExprKind::Call && k < expr.args.size(); ++k) {
      if (expr.callee->parameters[k].access == dsl::Access::Read) continue;
      write(expr.arg(k));
      usage_.writes_within_expressions |= array_depth_ != 0;
    }
  }

  static const void* pass_over_operand(const Expr& expr, std::size_t operand, const void* pass) {
    if (expr.kind == ExprKind::Reduce || expr.kind == ExprKind::Length) return &expr;
    const bool needs_address = expr.kind == ExprKind::Index || expr.kind == ExprKind::Transpose ||
                               (expr.kind == ExprKind::Gather && operand == 0);
    if (expr.rank == 0 || needs_address) return nullptr;
    return pass != nullptr ? pass : &expr;
  }

  void read(const dsl::Symbol& symbol, const void* pass) {
    ArrayUsage::Named& named = usage_.symbols[symbol.index];
    named.last_read_at = ++time_;
    named.needs_storage |= pass == nullptr || loop_depth_ > named.loop_depth;
    named.passes += pass != named.last_pass ? 1 : 0;
    named.last_pass = pass;
  }

  void write(const Expr& view) {
    if (const dsl::Symbol* root = root_of(view)) usage_.writes.push_back({++time_, root});
  }

  const dsl::Symbol* root_of(const Expr& view) const {
    const Expr& root = dsl::root_of(view);
    if (root.kind != ExprKind::Variable) return nullptr;
    const dsl::Symbol* outer = usage_.symbols[root.symbol->index].root;
    return outer != nullptr ? outer : root.symbol;
  }

  ArrayUsage& usage_;
  std::uint32_t time_ = 0;
  std::uint32_t loop_depth_ = 0;
  std::uint32_t array_depth_ = 0;
};

}  // namespace

bool is_speculatable(const Expr& expr) {
  constexpr std::uint32_t kLargest = 24;
  if (expr.size > kLargest) return false;
  switch (expr.kind) {
    case ExprKind::Literal:
    case ExprKind::Variable:
    case ExprKind::Current: return expr.rank == 0;
    case ExprKind::Operation:
      if (!is_plain_arithmetic(expr)) return false;
      [[fallthrough]];
    case ExprKind::LogicalAnd:
    case ExprKind::LogicalOr:
    case ExprKind::Conditional:
      return std::ranges::all_of(expr.args, [](const Expr* arg) { return is_speculatable(*arg); });
    default: return false;
  }
}

Terms terms_of(const Expr& logical) {
  Terms terms;
  dsl::for_each_operand(logical, [&](const Expr& term) { terms.push_back(&term); });
  return terms;
}

bool reads_current(const Expr& value) {
  const Expr* leftmost = &value;
  while (!leftmost->args.empty()) leftmost = leftmost->args[0];
  return leftmost->kind == ExprKind::Current;
}

ir::SmallVector<const dsl::Symbol*, 8> assigned_variables(std::span<const dsl::Block> blocks) {
  ir::SmallVector<const dsl::Symbol*, 8> symbols;
  collect_assigned(blocks, symbols);
  std::ranges::sort(symbols, {}, &dsl::Symbol::index);
  symbols.resize(std::unique(symbols.begin(), symbols.end()) - symbols.begin());
  return symbols;
}

const ArrayUsage& FunctionFacts::array_usage(const dsl::Function& function) {
  const auto [entry, is_new] = usage_.try_emplace(&function);
  if (is_new) UsageWalk(function, entry->second).walk(function.body);
  return entry->second;
}

bool FunctionFacts::always_returns(const dsl::Function& function) {
  if (function.in_prelude || function.kind == dsl::FunctionKind::Extern) return true;
  if (const auto found = returns_.find(&function); found != returns_.end()) return found->second;
  const bool returns = always_completes(function.body);
  returns_.emplace(&function, returns);
  return returns;
}

bool FunctionFacts::always_completes(dsl::Block block) {
  for (const Stmt& stmt : block) {
    switch (stmt.kind) {
      case StmtKind::Scratch:
      case StmtKind::While:
      case StmtKind::Assert:
      case StmtKind::Unreachable: return false;
      case StmtKind::For:
        if (stmt.values[2]->kind != ExprKind::Literal || stmt.values[2]->bits == 0) return false;
        break;
      default: break;
    }
    for (const Expr* value : stmt.values) {
      if (!always_completes(*value)) return false;
    }
    for (const dsl::Block inner : stmt.blocks) {
      if (!always_completes(inner)) return false;
    }
  }
  return true;
}

bool FunctionFacts::always_completes(const Expr& root) {
  return !dsl::any_node(root, [&](const Expr& expr) {
    if (expr.rank != 0 || (expr.kind == ExprKind::Operation && may_divide_by_zero(expr))) return true;
    return expr.kind == ExprKind::Call && !always_returns(*expr.callee);
  });
}

}  // namespace lanewise::frontend
