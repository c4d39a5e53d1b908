#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/interpreter/array.h"
#include "runtime/interpreter/interpreter.h"

/// The interpreter is one recursive walk. Each kind of node has its functions in a file of its own, and they share a
/// `State`.
namespace lanewise::runtime::interpreter {

using dsl::Bits;
using dsl::Expr;
using dsl::FailureKind;
using dsl::Stmt;

/// A scalar, unless `array` is set.
struct Value {
  Bits bits = 0;
  ArrayRef array;
};

[[noreturn, gnu::noinline]] inline void fail(FailureKind kind, dsl::Position position, std::string_view text = {},
                                             std::int64_t a = 0, std::int64_t b = 0, std::int64_t c = 0) {
  throw Failure{{kind, position, text}, {a, b, c}};
}

/// Of one call. A failure leaves it fit only to be destroyed.
struct State {
  explicit State(const Call& call) : call(call), slots(call.kernel.symbol_count), frame_end(slots.size()) {}

  Value& slot(const dsl::Symbol& symbol) { return slots[frame + symbol.index]; }

  void poll(dsl::Position position) const {
    if (call.stop.must_stop()) fail(FailureKind::Stopped, position);
  }

  /// Calls `visit` with each index, in row-major order.
  template <class Visit>
  void for_each_index(const Array& array, dsl::Position position, Visit visit) const {
    if (array.empty()) return;
    Extents index{};
    do {
      poll(position);
      visit(index);
    } while (array.advance(index));
  }

  const Call& call;
  std::vector<Value> slots;  // The symbols of every active function.
  std::size_t frame = 0;     // Where those of the innermost start.
  std::size_t frame_end;
  std::vector<std::size_t> named_arrays;  // Slots to release when their block ends.
  std::vector<Value> stack;               // Arguments, results, and the operands of array operations.
  Value current;                          // What `ExprKind::Current` gives.
};

}  // namespace lanewise::runtime::interpreter
