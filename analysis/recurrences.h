#pragma once

#include "analysis/analyses.h"
#include "ir/sparse_table.h"

/// The one answer to "can these iterations be regrouped?", for lanes and for threads alike.
///
/// A header phi whose uses only fold terms into it, or choose between its versions, is a *reduction*: groups of
/// iterations can fold their own terms, and their results be folded afterwards. If it is also read along the way it is
/// a *scan*.
///
///     total = phi(0, next)                     the links are `more` and `next`, and they fold by `add`
///     more  = total + x[i]
///     next  = select(x[i] > 0, more, total)
namespace lanewise::analysis {

struct Reduction {
  ir::Op op;         // Joins the result so far, on the left, with that of the next group.
  ir::Values folds;  // The links that fold a term in; the others only choose.
  bool needs_fast;   // Regrouping would change a rounding that the program fixes.

  /// Whether its terms may also change places. Of floats that tie, the first is the extremum.
  bool is_order_free() const { return !needs_fast && op != ir::Op::FMin && op != ir::Op::FMax; }
};

struct Scan {
  ir::Op op;  // `Select` if it only ever takes new values.
  bool needs_fast;
};

class Recurrences {
 public:
  Recurrences(const Analyses& analyses, LoopId loop);

  /// All that depends on `phi` in the loop, itself first. Nothing if one of them
  /// decides a branch or is named by a failure.
  ir::Values reach(ir::ValueId phi) const;
  std::optional<Reduction> reduction(ir::ValueId phi) const;

 private:
  struct Use {
    ir::ValueId user;  // None for a branch or a failure.
    int next;
  };

  void add_use(ir::ValueId value, ir::ValueId user);

  const ir::Function& function_;
  ir::BlockId header_;
  ir::SparseTable<ir::ValueId, int> first_use_;
  std::vector<Use> uses_;
  mutable ir::SparseTable<ir::ValueId, ir::ValueId>
      reached_from_;  // The phi of the latest `reach` that met each value.
};

/// `cycle` is a header phi and then the instructions that lead from it to its next value, in order.
std::optional<Scan> as_scan(const ir::Function& function, std::span<const ir::ValueId> cycle);

/// The bits that a reduction's `op` leaves any value unchanged by.
std::int64_t identity_of(ir::Op op, ir::Type type);
/// Whether folding a value in twice does no harm.
bool is_idempotent(ir::Op op);

}  // namespace lanewise::analysis
