#pragma once

#include "analysis/nests/directions.h"
#include "opt/nests/model.h"
#include "opt/nests/schedule.h"

/// A *product* is a statement that folds terms over some loops, its *depth*, into a *cell* for each iteration of two
/// others, its *rows* and its *columns*. Each term is made of operands that depend on only one of those two:
///
///     c[i, j] += a[i, p] * b[p, j]                         d = min(d, w[i, k] + w[k, j])
///     s += (x[i, k] - x[j, k]) ** 2                        out[o, y, x] += w[o, c, t] * image[c, y, x + t]
///
/// So each operand serves a whole row or column of cells, whatever is done with it. A tile of cells stays in registers
/// for a stretch of the depth, which keeps its order.
namespace lanewise::opt::nests {

struct Product {
  /// A value of the statement, with its branches turned into selects.
  struct Term {
    enum class Kind : std::uint8_t {
      Source,       // `value`, as the nest provides it.
      Operation,    // `inst`, whose `args` are indices of terms.
      Accumulator,  // The one at `index`, as the last iteration left it.
    };
    /// Where it is computed.
    enum class Use : std::uint8_t {
      Unused,  // Or only within an operand.
      Fixed,
      Row,
      Column,
      Cell,  // Once for each, before the depth.
      Mixed,
    };

    Kind kind;
    ir::Inst inst;  // Of any kind, it has the type.
    ir::ValueId value = ir::ValueId::none;
    int index = -1;
    LoopSet varies;
    Use use = Use::Unused;
    bool is_packed = false;  // An operand that is first copied to where the tiles read it in order.
  };

  /// A variable, or an element that the depth does not move.
  struct Accumulator {
    int variable = -1;
    ir::ValueId store = ir::ValueId::none;
    int address = -1;  // The term for the element's index.
    int term = -1;
    int next = -1;
    bool is_always_stored = false;
  };

  int statement = -1;
  int rows = -1;
  int columns = -1;
  LoopSet depth;
  std::vector<Term> terms;  // Operands first.
  std::vector<Accumulator> accumulators;
  /// The mixed terms, in runs that are each written for one row after another.
  std::vector<std::vector<int>> runs;
  /// None may be negative, or the statement could fail or an operand lie outside its array.
  std::vector<Polynomial> checks;
  Step step;
  bool packs_along_depth = false;  // Its column operands are contiguous in that direction.

  /// The tiler fills these in.
  RegisterTile tile;
  std::int64_t stretch = 0;  // Of the depth, in iterations.
  Range column_range;        // Within a row.

  /// For each iteration of the depth and each row or column, or else for each cell.
  int bytes_of(Term::Use use) const;
};

/// Whether a statement has the loops and the reuse of a product.
bool may_be_product(const Nest& nest, int statement, LoopSet loops);

/// `loops` are those of the statement that are not yet open.
std::optional<Product> as_product(Nest& nest, analysis::NestDependences& dependences, int statement, LoopSet loops);

}  // namespace lanewise::opt::nests
