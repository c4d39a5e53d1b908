#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "dsl/diagnostic.h"
#include "dsl/operation.h"
#include "dsl/type.h"

/// The typed tree. Its nodes are plain data in their program's arena (the prelude's live as long as the process).
/// Every conversion is explicit, every literal has a type, and a scalar constant is replaced by its expression,
/// which several mentions may share.
namespace lanewise::dsl {

struct Function;

/// A parameter, a bound dimension or a local.
struct Symbol {
  std::string_view name;
  Position position;
  Type type = Type::Void;  // May be a storage type. A scalar is never a `Bit`.
  std::uint8_t rank = 0;
  bool writable = false;    // A `var`, or an array whose elements may be assigned.
  std::uint32_t index = 0;  // Unique in its function, and below `Function::symbol_count`.
};

/// A constant array of rank 1.
struct Table {
  std::string_view name;
  Type type = Type::Void;
  std::int64_t length = 0;
  std::span<const std::uint8_t> bytes;  // The elements as they lie in memory, aligned.
};

enum class Reduction : std::uint8_t { Sum, Any, All, Min, Max, ArgMin, ArgMax, Prod, Mean, Var, Std };

constexpr std::string_view name_of(Reduction reduction) {
  constexpr std::string_view kNames[] = {"sum",    "any",  "all",  "min", "max", "argmin",
                                         "argmax", "prod", "mean", "var", "std"};
  return kNames[static_cast<int>(reduction)];
}

constexpr bool finds_extreme(Reduction reduction) {
  return reduction >= Reduction::Min && reduction <= Reduction::ArgMax;
}

/// Where and how an operation on a whole array works.
struct Along {
  std::uint8_t axes;  // A bit for each axis of the operand.
  bool keeps_axes;    // They stay in the result, with a size of 1.
  bool skips_nan;
  std::int32_t ddof;  // A variance divides by the count less this.

  bool has(std::size_t axis) const { return (axes >> axis & 1) != 0; }
};

constexpr std::uint8_t all_axes(int rank) { return static_cast<std::uint8_t>((1 << rank) - 1); }

/// Operands are evaluated left to right. An array operand that is a view is read when the operation on it runs.
enum class ExprKind : std::uint8_t {
  Literal,      // `bits`
  Variable,     // `symbol`: a scalar, or a view of a whole named array
  Table,        // `table`, as a view
  Current,      // In the value of `place op= e`: the place's old value, or the place as a view
  Operation,    // `op` (args), which broadcast by NumPy's rules
  LogicalAnd,   // (a, b), scalars
  LogicalOr,    // (a, b), scalars
  Conditional,  // (condition, a, b), scalars
  Call,         // `callee` (args), element by element if `rank` is not 0. `type` is the first result's, or `Void`.
         // An array parameter takes a view, or any array expression if it is read-only. Math functions are calls.
  Index,    // (array, subscripts...): each an I64 scalar or one of the next four; missing ones take all
  Slice,    // (start, stop, step), each I64 or `Omitted`, and the first two also `FromEnd`; see below
  FromEnd,  // The axis's length plus `bits`, which is negative
  NewAxis,
  Omitted,        // As a subscript, a whole axis
  Transpose,      // (array), with its axes reversed
  Gather,         // (array of rank 1, I64 array): a new array, of the indices' shape
  Filter,         // (array, mask): a new array, in which one axis replaces those `along`, which have the mask's shape
                  // Like `numpy.compress`, it does not stretch to fill a place of its own rank.
  Length,         // (array): its first dimension
  Reduce,         // `reduction` (array) `along`. Elements that are added or multiplied have the result's type already.
  RunningSum,     // (array of the result's type) `along` one axis, or along all in row-major order, which flattens it
  MatrixProduct,  // (a, b), of the result's type
};

// A slice's step defaults to 1 and fails if it is 0. With a positive step, start and stop default to 0 and the length,
// and need 0 <= start <= stop <= length. With a negative one they default to length - 1 and -1, and need
// -1 <= stop <= start < length; there a stop of -1 is just that, even as a `FromEnd`. The elements are those of
// Python's range(start, stop, step). In an `Index` or a `Gather` that is `like_numpy`, every negative index or bound
// counts from the end, and slices clip.

struct Expr {
  ExprKind kind = ExprKind::Literal;
  Type type = Type::Void;
  std::uint8_t rank = 0;
  Op op = Op::Add;
  Reduction reduction = Reduction::Sum;
  bool calls_math = false;  // Anywhere in it, calls expanded.
  std::uint16_t depth = 1;  // As `kMaxDepth` counts it.
  Position position;        // Of the operator, the function's name or the indexed array.
  std::uint32_t size = 1;   // As `kMaxExpandedSize` counts it.
  bool stated = false;      // The source spells out its type, so whatever it loses is meant.
  bool is_link = false;     // Of a chain: see `inner_link`.
  bool like_numpy = false;  // See above.
  std::span<const Expr* const> args;
  union {
    Bits bits = 0;
    const Symbol* symbol;
    const Table* table;
    const Function* callee;
    const std::string_view* text;  // Of an `Index` or a `Gather`, as written.
    Along along;
  };

  const Expr& arg(std::size_t index) const { return *args[index]; }
  /// Whether this names existing elements rather than computing new ones.
  bool is_view() const;
};

inline bool is_operation(const Expr& expr, Op op) { return expr.kind == ExprKind::Operation && expr.op == op; }

/// Whether a `Reduce` or a `MatrixProduct` leaves some axes, and so has many parts to reduce.
inline bool reduces_parts(const Expr& expr) {
  return expr.kind == ExprKind::Reduce ? expr.along.axes != all_axes(expr.arg(0).rank) : expr.rank != 0;
}

/// The operand in which a chain (chain.h) can go on.
inline std::size_t link_operand(const Expr& expr) { return expr.kind == ExprKind::Conditional ? 2 : 0; }

/// A chain has one rank, and is all `&&`, all `||`, all `?:`, or all operations and element-wise calls.
inline const Expr* inner_link(const Expr& expr) { return expr.is_link ? expr.args[link_operand(expr)] : nullptr; }

/// The named array or table (or scalar variable) in which a place or a view lies; or the computed array of which
/// it is a part.
inline const Expr& root_of(const Expr& view) {
  const Expr* root = &view;
  while (root->kind == ExprKind::Index || root->kind == ExprKind::Transpose) root = &root->arg(0);
  return *root;
}

inline bool Expr::is_view() const {
  const ExprKind root = root_of(*this).kind;
  return rank != 0 && (root == ExprKind::Variable || root == ExprKind::Table || root == ExprKind::Current);
}

/// The type of the storage in which the elements of `expr` lie, or else their own.
inline Type stored_type(const Expr& expr) {
  const Expr& root = root_of(expr);
  if (root.kind == ExprKind::Table) return root.table->type;
  return root.kind == ExprKind::Variable ? root.symbol->type : expr.type;
}

/// What messages call a view.
inline std::string_view name_of(const Expr& view) {
  const Expr& root = root_of(view);
  if (root.kind == ExprKind::Table) return root.table->name;
  return root.kind == ExprKind::Variable ? root.symbol->name : std::string_view();
}

struct Stmt;
using Block = std::span<const Stmt>;

/// Where `values` must fill several symbols, places or results, it holds as many scalars, or one call with as many
/// results.
enum class StmtKind : std::uint8_t {
  Let,      // `symbols` = `values`, for `var` too. An array symbol names a view, or a copy of any other array.
  Scratch,  // `symbols[0]` is a new zero-filled array, whose dimensions are the I64 `values`
  Assign,   // `places` = `values`. A single place is evaluated before its value; several, in turn after all values.
            // A place is a scalar `Variable`, an element, or (if single) a view, which a scalar fills.
  If,       // Runs `blocks[k]` for the first true `values[k]`, or else the block left over, if there is one
  While,    // `values[0]`, `blocks[0]`
  For,      // `symbols[0]` over the I64 `values` (start, stop, step), `blocks[0]`
  Break,
  Continue,
  Return,  // `values`
  Assert,  // `values[0]`, with the message `text`, which may be empty
  Unreachable,
  Call,  // `values[0]`, whose results are dropped
};

struct Stmt {
  StmtKind kind = StmtKind::Break;
  Position position;
  std::span<const Symbol* const> symbols;
  std::span<const Expr* const> places;
  std::span<const Expr* const> values;
  std::span<const Block> blocks;
  std::string_view text;
};

/// One dimension of an array parameter. They are evaluated left to right, each after the parameters before it.
struct Dimension {
  /// If set, this I64 symbol becomes the array's size less `value` (if any), and the call fails if that is negative.
  const Symbol* binds = nullptr;
  /// An I64. Without `binds`, the array's size must equal it.
  const Expr* value = nullptr;
  Position position;
  std::string_view text;  // As written.
};

enum class Access : std::uint8_t { Read, Mut, Out };

struct Parameter {
  const Symbol* symbol = nullptr;
  Access access = Access::Read;
  std::span<const Dimension> dimensions;
};

enum class FunctionKind : std::uint8_t { Kernel, Fn, Extern };

struct Function {
  std::string_view name;
  Position position;
  FunctionKind kind = FunctionKind::Fn;
  bool fast = false;
  bool in_prelude = false;  // Its positions are not in the user's source.
  bool calls_math = false;  // As for `Expr`.
  /// If there are any, this is only the signature of a generic function, and has no body.
  std::span<const std::string_view> type_variables;
  std::span<const Parameter> parameters;
  std::span<const Type> results;
  Block body;
  std::uint32_t symbol_count = 0;
  std::uint32_t extern_index = 0;  // Of an `Extern`, in `Program::externs`.
  std::uint32_t depth = 0;         // As for `Expr`.
  std::uint32_t size = 0;
};

}  // namespace lanewise::dsl
