#pragma once

#include <deque>
#include <vector>

#include "frontend/arrays/array_value.h"
#include "frontend/emit/control.h"
#include "frontend/walk/facts.h"

namespace lanewise::frontend {

using dsl::Expr;
using dsl::FailureKind;
using dsl::Stmt;

class Sweep;

/// The walk over one kernel's tree, with its calls inlined. It recurses as deep as the tree, so whatever needs much
/// stack stays out of line.
class Lowerer {
 public:
  Lowerer(LoweredKernel& result, const dsl::Function& kernel, const Variant& variant);

  void run();

 private:
  friend class Sweep;

  /// What a symbol, an argument or `ExprKind::Current` stands for: a scalar, unless `array` is set.
  struct Binding {
    ValueId value = ValueId::none;
    const ArrayValue* array = nullptr;
  };

  /// The variables that a statement changes, which its merges and phis carry.
  struct Carried {
    ir::SmallVector<std::uint32_t, 4> slots;
    ir::SmallVector<std::int32_t, 4> names;
  };

  struct OpenLoop {
    Carried carried;
    Values phis;
    Merge exit;
    Merge next;
    std::size_t held;  // `Memory::held` outside it.
  };

  /// An assignment that waits for the next ones to join its loop.
  struct PendingWrite {
    const Stmt* statement;
    const ArrayValue* place;
    const ArrayValue* value;
  };
  /// The kernel, or a call that is being inlined.
  struct Activation {
    const dsl::Function& function;
    std::size_t first_slot;
    std::size_t held;
    Merge exit;
    Values results;
    const Stmt* statement = nullptr;
    OpenLoop* loop = nullptr;
    std::vector<PendingWrite> pending;
  };

  /// A finished call of a function that has no effect.
  struct PureCall {
    const dsl::Function* callee;
    Values args;
    Values results;
    ir::BlockId block;
  };

  Binding& slot(const dsl::Symbol& symbol) { return slots_[active_->first_slot + symbol.index]; }
  /// Of the user's statement that is being lowered.
  dsl::Position position() const {
    return active_->statement != nullptr ? active_->statement->position : kernel_.position;
  }

  // parameters.cpp
  void bind_kernel_parameters(std::span<const int> frame_slots);
  void adopt_sizes(std::span<const int> frame_slots);
  ValueId size_argument(int frame_slot, int axis);
  Shape bind_dimensions(const dsl::Parameter& parameter, const Shape& sizes);
  ValueId bind_dimension(const dsl::Parameter& parameter, int axis, ValueId size);
  void bind_array_argument(const dsl::Parameter& parameter);
  ValueId known_value(const dsl::Symbol& symbol);

  // calls.cpp
  /// Pushes all the call's results.
  void call(const Expr& expr);
  /// Replaces the arguments on the stack by the results.
  void invoke(const dsl::Function& callee);
  void inline_call(const dsl::Function& callee);
  void run_body();
  void call_prelude(const dsl::Function& callee);
  void call_extern(const dsl::Function& callee);
  void lower_return(const Stmt& stmt);
  void push_values(std::span<const Expr* const> values);
  ValueId pop();

  // statements.cpp
  void lower(dsl::Block block);
  void lower(const Stmt& stmt);
  void enter(const Stmt& stmt);
  void lower_let(const Stmt& stmt);
  void lower_scratch(const Stmt& stmt);
  void assign(const Stmt& stmt);
  void assign_several(const Stmt& stmt);

  // control_flow.cpp
  void lower_if(const Stmt& stmt);
  void lower_while(const Stmt& stmt);
  void lower_for(const Stmt& stmt);
  OpenLoop begin_loop(const Stmt& stmt);
  void run_iteration(const Stmt& stmt, OpenLoop& loop);
  void end_loop(OpenLoop& loop);
  void leave_iteration(Merge& target);
  Carried carried_by(const Stmt& stmt);
  std::int32_t name_of(const dsl::Symbol& symbol);
  Values values_of(const Carried& carried);
  void set_values(const Carried& carried, std::span<const ValueId> values);
  void start_merge(Merge& merge, const Carried& carried);
  /// Ends the current block. Unless `always_split`, a cheap `&&` or `||` takes a single branch.
  void branch_on(const Expr& condition, ir::BlockId if_true, ir::BlockId if_false, bool always_split = false);
  void branch_on_terms(const Expr& condition, ir::BlockId if_true, ir::BlockId if_false, bool splits_all);
  bool leave_if_decided(ValueId start, std::span<const Expr* const> terms, bool is_and, ir::BlockId decided);

  // invariant_calls.cpp
  void hoist_math_calls(const Stmt& loop, const Carried& carried);
  ValueId try_ahead(dsl::Block block);
  ValueId try_ahead(const Expr& expr);
  ValueId try_chain_ahead(const Expr& outermost);
  ValueId try_operation_ahead(const Expr& expr, std::size_t evaluated);
  ValueId try_call_ahead(const dsl::Function& callee);

  // scalars.cpp
  ValueId scalar(const Expr& expr);
  ValueId operation(const Expr& expr, ValueId first);
  ValueId operation_chain(const Expr& outermost);
  ValueId combine_terms(std::span<const Expr* const> terms, bool is_and);
  ValueId logical(const Expr& expr);
  ValueId conditional(const Expr& expr);
  Address element(const Expr& index);
  void require_index(ValueId index, ValueId length, const Expr& view);

  // arrays.cpp
  const ArrayValue& array(const Expr& expr);
  ArrayValue& new_array(ArrayValue::Kind kind, dsl::Type type);
  const ArrayValue& whole(ArrayId buffer);
  const ArrayValue& broadcast(const Expr& expr);
  const ArrayValue& subview(const Expr& expr);
  void slice(const Expr& view, const Expr& range, ValueId length, View::Axis& axis, Shape& shape);
  const ArrayValue& array_chain(const Expr& outermost);
  const ArrayValue& computed(const Expr& expr, const ArrayValue* first = nullptr);
  void summarize(ArrayValue& value);
  void unify_shapes(Shape& shape, const Shape& other, dsl::Position position);

  // array_statements.cpp
  void assign_array(const Stmt& stmt);
  bool can_wait(const PendingWrite& write);
  void write_pending();
  void name_array(const Stmt& stmt);
  bool can_put_off(const dsl::Symbol& symbol, const ArrayValue& value);
  /// The value itself if it is stored already, or else a copy.
  const ArrayValue& stored(const ArrayValue& value, std::string_view name = {});
  const ArrayValue& copy_of(const ArrayValue& value, const Shape& shape, std::string_view name = {});
  void write(const View& target, const Shape& shape, const ArrayValue& value, bool backwards = false);

  // reductions.cpp
  ValueId reduce(const Expr& expr);
  ValueId length(const ArrayValue& value);
  ValueId fold(const Expr& expr, const ArrayValue& value);
  ValueId search(const Expr& expr, const ArrayValue& value);
  ValueId find_extreme(const Expr& expr, const ArrayValue& value);
  ValueId first_nan_or(ValueId index, ValueId has_nan, const ArrayValue& value);
  ValueId float_sum(const Expr& expr, const ArrayValue& value);

  const dsl::Function& kernel_;
  const Variant& variant_;
  Emitter emit_;
  Memory memory_;
  FunctionFacts facts_;
  int externs_slot_ = 0;
  Activation* active_ = nullptr;
  std::vector<Binding> slots_;  // The symbols of every activation.
  std::vector<Binding> stack_;  // Arguments and results.
  Binding current_;
  std::deque<ArrayValue> arrays_;
  std::unordered_map<const ArrayValue*, std::int32_t> put_off_;  // The source loop of each fused `let`.
  std::vector<PureCall> pure_calls_;
  std::unordered_map<const dsl::Symbol*, std::int32_t> names_;
};

}  // namespace lanewise::frontend
