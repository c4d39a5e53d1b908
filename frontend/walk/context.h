#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "frontend/arrays/array_value.h"
#include "frontend/arrays/sizes.h"
#include "frontend/emit/control.h"
#include "frontend/walk/facts.h"
#include "frontend/walk/pure_calls.h"

/// Lowering is one walk over a kernel's tree, with its calls inlined. Each kind of node has its functions in a file of
/// its own, and they share a `Context`:
///
///     statements  ->  branches, loops, array_statements
///     scalars     ->  branches, calls, reductions
///     calls       ->  parameters, statements
///     arrays          evaluates an array expression as far as its shape; a `Sweep` then computes its elements
///                 ->  subscripts, broadcast, axes, filters, which rearrange it by way of `select`
///
/// The walk recurses as deep as the tree, so whatever needs much stack stays out of line.
namespace lanewise::frontend {

using dsl::Expr;
using dsl::FailureKind;
using dsl::Stmt;

/// What a symbol, an argument or `ExprKind::Current` stands for: a scalar, unless `array` is set.
struct Binding {
  ValueId value = ValueId::none;
  const ArrayValue* array = nullptr;
};
using Bindings = ir::SmallVector<Binding, 3>;

struct Context;
struct OpenLoop;

/// The kernel, or a call that is being inlined. It is the context's `active` one while it lives.
struct Activation {
  Activation(Context& context, const dsl::Function& function);
  ~Activation();
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;

  /// The kernel leaves its scratch memory to the runtime. Each `return` would otherwise name every block.
  bool is_kernel() const { return caller == nullptr; }

  Context& context;
  Activation* const caller;
  const dsl::Function& function;
  std::vector<Binding> slots;  // By `Symbol::index`.
  std::size_t held;            // `Memory::held` outside it.
  Merge exit;
  Values results;
  const Stmt* statement;  // The user's statement that is being lowered.
  OpenLoop* loop = nullptr;
};

/// A user's `for` loop with a constant step, while its body is being lowered.
struct CountedLoop {
  const Stmt& statement;
  const Activation& activation;
  ValueId counter;
  std::int64_t step;
};

struct Context {
  Context(LoweredKernel& result, const dsl::Function& kernel, const Variant& variant);

  Binding& slot(const dsl::Symbol& symbol) const { return active->slots[symbol.index]; }
  bool in_prelude() const { return active->function.in_prelude; }
  /// Of the user's statement that is being lowered.
  dsl::Position position() const {
    return active->statement != nullptr ? active->statement->position : kernel.position;
  }
  /// What is emitted next comes from `stmt`. The prelude's code counts as that of the statement that calls it.
  void enter(const Stmt& stmt);

  /// For the phis of `symbol`.
  std::int32_t name_of(const dsl::Symbol& symbol) { return in_prelude() ? -1 : emit.name_of(symbol); }
  /// Makes the scalar `symbol` stand for `value`. If it always will, remarks call the value by its name.
  void define(const dsl::Symbol& symbol, ValueId value);
  /// What remarks call an `Index` or a `Gather`: its text, or the math function that the user called.
  std::string_view text_of(const Expr& access) const;

  const dsl::Function& kernel;
  const Variant& variant;
  Emitter emit;
  Memory memory;
  Sizes sizes;
  ArrayPool arrays;
  FunctionFacts facts;
  PureCalls pure_calls;
  int externs_slot = 0;
  Activation* active = nullptr;
  const CountedLoop* counted_loop = nullptr;  // The user's innermost loop, even in a caller, if it is one.
  std::int64_t window_terms = 0;              // Of the windows that are summed as straight code.
  ir::SmallVector<int> window_slots;          // As for `LoweredKernel`.
  Binding current;
  bool is_stretching = false;  // In the cold copy of a pass, where any array may have a size of 1.
  std::unordered_map<const ArrayValue*, std::int32_t> put_off;  // The source loop of each `let` that is not stored.
};

}  // namespace lanewise::frontend
