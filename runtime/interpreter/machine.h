#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/interpreter/array.h"
#include "runtime/interpreter/interpreter.h"

namespace lanewise::runtime::interpreter {

using dsl::Bits;
using dsl::Expr;
using dsl::FailureKind;
using dsl::Stmt;

/// The state of one call. A failure leaves it fit only to be destroyed.
class Machine {
 public:
  /// Binds the first `parameter_count` of the kernel's parameters.
  Machine(const Call& call, std::size_t parameter_count);

  std::vector<Bits> run();
  const Array& parameter(std::size_t index) { return *slot(*call_.kernel.parameters[index].symbol).array; }
  ArrayRef shape_of(const Expr& expr);

 private:
  /// A scalar, unless `array` is set.
  struct Value {
    Bits bits = 0;
    ArrayRef array;
  };
  enum class Flow : std::uint8_t { Next, Break, Continue, Return };

  Value& slot(const dsl::Symbol& symbol) { return slots_[frame_ + symbol.index]; }

  [[noreturn, gnu::noinline]] void fail(FailureKind kind, dsl::Position position, std::string_view text = {},
                                        std::int64_t a = 0, std::int64_t b = 0, std::int64_t c = 0) const;
  void poll(dsl::Position position) const {
    if (call_.stop.must_stop()) fail(FailureKind::Stopped, position);
  }

  // calls.cpp
  void infer_dimensions(const dsl::Parameter& parameter);
  std::int64_t infer_binding(const dsl::Parameter& parameter, const dsl::Dimension& dimension);
  void bind_dimensions(const dsl::Parameter& parameter);
  /// Replaces the arguments on the stack by the results.
  void invoke(const dsl::Function& callee);
  Bits call_extern(const dsl::Function& callee, std::span<const Value> args) const;
  /// Pushes all the call's results.
  void call(const Expr& expr);

  // statements.cpp
  Flow execute(dsl::Block block);
  Flow execute(const Stmt& stmt);
  Flow run_if(const Stmt& stmt);
  Flow run_while(const Stmt& stmt);
  Flow run_for(const Stmt& stmt);
  void define(const dsl::Symbol& symbol, Value value);
  void run_let(const Stmt& stmt);
  void run_scratch(const Stmt& stmt);
  void assign(const Stmt& stmt);
  void assign_several(const Stmt& stmt);
  void push_values(std::span<const Expr* const> values);

  // scalars.cpp
  Bits scalar(const Expr& expr) {
    if (expr.kind == dsl::ExprKind::Variable) return slot(*expr.symbol).bits;
    return expr.kind == dsl::ExprKind::Literal ? expr.bits : compute(expr);
  }
  std::int64_t integer(const Expr& expr) { return static_cast<std::int64_t>(scalar(expr)); }
  Bits compute(const Expr& expr);
  Bits scalar_chain(const Expr& outermost);
  Bits apply(const Expr& operation, const Bits* args) const;
  void* element(const Expr& index);
  /// The distance to `index` along `axis` of `array`, which `view` names.
  Address offset_of(const Array& array, int axis, std::int64_t index, const Expr& view) const;

  // arrays.cpp
  ArrayRef array(const Expr& expr);
  ArrayRef array_chain(const Expr& outermost);
  ArrayRef allocate(dsl::Type type, std::span<const std::int64_t> shape, dsl::Position position,
                    std::string_view name = {});
  ArrayRef allocate_like(const Array& model, const Expr& expr);
  ArrayRef subview(const Expr& expr);
  void slice(const Expr& view, const Expr& range, Array& result);
  /// These have large frames, so they take their operands ready, outside the recursion. The first pops them.
  [[gnu::noinline]] ArrayRef elementwise(const Expr& expr);
  [[gnu::noinline]] ArrayRef gather(const Expr& expr, const Array& table, const Array& indices);
  [[gnu::noinline]] ArrayRef running_sum(const Expr& expr, const Array& terms);
  void assign_array(const Stmt& stmt);
  void copy(const Array& from, const Array& to, dsl::Position position);
  void require_same_shape(const Array& a, const Array& b, dsl::Position position) const;
  /// Calls `visit` with each index, in row-major order.
  template <class Visit>
  void for_each_index(const Array& array, dsl::Position position, Visit visit) {
    if (array.empty()) return;
    Extents index{};
    do {
      poll(position);
      visit(index);
    } while (array.advance(index));
  }

  // reductions.cpp
  Bits reduce(const Expr& expr);
  Bits fold(const Expr& expr, const Array& array);
  Bits find_extreme(const Expr& expr, const Array& array);
  template <class Float>
  Float float_sum(const Array& array, dsl::Position position);

  const Call& call_;
  std::vector<Value> slots_;  // The symbols of every active function.
  std::size_t frame_ = 0;     // Where those of the innermost start.
  std::size_t frame_end_ = 0;
  std::vector<std::size_t> named_arrays_;  // Slots to release when their block ends.
  std::vector<Value> stack_;               // Arguments, results, and the operands of array operations.
  Value current_;                          // What `ExprKind::Current` gives.
};

}  // namespace lanewise::runtime::interpreter
