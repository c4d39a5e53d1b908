#pragma once

#include <vector>

#include "analysis/analyses.h"
#include "analysis/nests/index_set.h"

/// Counted loops as statements over iteration spaces, in which form they can be distributed, permuted, fused and tiled.
///
///     for i in 0..m {                  loops       0: i    1: k, with k >= 0 and n - 1 - k >= 0
///       var t = 0                      statements  0: t = 0             in {i}
///       for k in 0..n {                            1: t += a[i, k]      in {i, k}
///         t += a[i, k]                             2: y[i] = t          in {i}
///       }                              variables   0: t, with the scope {i} and the carriers {k}
///       y[i] = t
///     }
///
/// A *statement* is all the code between two of those loops, with its branches and any other loops. It gets a value
/// from elsewhere in the nest by computing it again, if that is cheap and reads nothing that the nest writes. Any other
/// such value is a *variable*, which statements read and write as they do memory.
namespace lanewise::analysis {

/// Of indices into `Nest::loops` and `Nest::statements`. Both are in program order, so outer loops come first.
using LoopSet = IndexSet;
using StatementSet = IndexSet;

inline constexpr int kDeepestNest = 8;

/// It counts up in `I64`, and only its header's test or a failure ends it.
struct NestLoop {
  LoopId id;
  Guard guard;
  LoopSet around;
  StatementSet statements;
  /// Exact polynomials of counters and parameters, which are not negative in any iteration.
  std::vector<Polynomial> constraints;
  bool has_affine_bounds = false;  // The constraints, with the step, say exactly which iterations run.
  LoopSet mentions;                // The other loops whose counters they hold.
  LoopSet needs;                   // The loops that it must stay inside, since its bounds cannot be rewritten.

  int level() const { return around.size(); }
};

struct Assignment {
  int variable;
  ir::ValueId value;
};

struct Statement {
  LoopSet loops;
  std::vector<BlockId> blocks;  // None if it only assigns.
  BlockId end = BlockId::none;  // The header that follows them.
  ir::Values inputs;            // What it takes from the rest of the nest.
  ir::SmallVector<Assignment> assignments;
  ir::Values accesses;  // With the loads that it computes again.
  int weight = 0;       // As of `ir::weight`.
  bool has_effect = false;
  bool may_fail = false;  // Or may never end. Later statements may rely on its checks.
  bool may_never_end = false;
  bool calls_out = false;  // To a pure function, which must not see more than the program would show it.
  bool holds_loop = false;
  bool allocates = false;
  bool releases = false;
};

struct Variable {
  ir::ValueId value;  // What it stands for: for a carried one, the outermost phi.
  LoopSet scope;      // Each iteration of these has one of its own.
  LoopSet carriers;   // These pass it from one iteration to the next.
  StatementSet readers;
  StatementSet writers;

  StatementSet statements() const { return readers | writers; }
};

/// A parameter that must lie within `limit` of 0 for the nest's polynomials to be exact.
struct Assumption {
  ir::ValueId parameter;
  std::int64_t limit;
};

/// One or more loops in a row, with all that is in and between them.
class Nest {
 public:
  /// How a statement gets a value.
  enum class Role : std::uint8_t { Outside, Local, Recomputed, Counter, Induction, Variable };

  struct Origin {
    Role role = Role::Outside;
    std::int8_t statement = -1;  // That defines it; -1 for a header's value.
    std::int8_t loop = -1;       // Of a header's phi.
    std::uint8_t weight = 0;     // Of computing it again.
    std::int32_t variable = -1;
    LoopSet around;
    LoopSet varies;  // The loops from one iteration of which to the next it may change.
  };

  explicit Nest(const Analyses& analyses) : analyses(analyses), function(analyses.function) {}

  const Origin& operator[](ir::ValueId value) const;
  /// Whether it is the same throughout the nest, and can be had before it.
  bool is_parameter(ir::ValueId value) const;
  /// Whether each user computes it again from its operands. That goes for every subscript, so that chains stay whole.
  bool is_made_by_users(ir::ValueId value) const;
  /// Whether code after it may use memory that it reserves. Later passes must see where that comes from.
  bool passes_on_memory() const;
  ir::ValueId counter(int loop) const { return loops[loop].guard.counter; }
  LoopSet common_loops(StatementSet group) const;
  LoopSet all_loops(StatementSet group) const;
  /// The loops whose counters are among its atoms.
  LoopSet counters_in(const Polynomial& polynomial) const;

  /// With each induction in terms of its loop's counter.
  Polynomial polynomial(ir::ValueId value) const;
  /// The same, if all its atoms are counters and parameters.
  std::optional<Polynomial> affine(ir::ValueId value) const;
  /// Whether such a polynomial stays far from overflow, for which this may add to `assumptions`.
  bool make_exact(const Polynomial& polynomial);

  const Analyses& analyses;
  const ir::Function& function;
  std::vector<NestLoop> loops;
  std::vector<Statement> statements;
  std::vector<Variable> variables;
  /// What the code after it may use. Those of `derived` follow from the others, in their order.
  ir::Values results;
  ir::Values derived;
  BlockId last_header = BlockId::none;
  BlockId exit = BlockId::none;  // Which that header leaves for.
  ir::SmallVector<Assumption> assumptions;

  /// For the values from `first_value` on.
  std::vector<Origin> origins;
  std::uint32_t first_value = 0;
};

/// Whether it gives the address of new memory, on the stack or the heap.
bool reserves_memory(const ir::Inst& inst);

/// Fills in what `NestLoop` says of bounds.
void analyze_bounds(Nest& nest);

}  // namespace lanewise::analysis
