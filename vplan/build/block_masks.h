#pragma once

#include <deque>

#include "ir/builder.h"
#include "ir/sparse_table.h"
#include "vplan/source_loop.h"

namespace lanewise::vplan {

/// An edge of the scalar loop that waits for its target to be written.
struct Edge {
  ir::BlockId source;
  ir::BlockId target;
  ir::BlockId from;        // `source`, or the block that stands for the guard or inner loop around it.
  ir::ValueId condition;   // Which of the lanes that ran `from` take it.
  ir::Values inputs = {};  // For the target's phis.
  bool is_waiting = true;
};

/// Which lanes run each block.
///
/// A block's mask is its dominator's, narrowed by a *local* condition: which of the dominator's lanes arrive.
///
/// - If the block is control dependent on no branch below its dominator, all do, and it costs nothing. That covers the
///   code after an `if`, and since a failing block decides nothing, it does so whatever checks the `if` holds.
/// - Otherwise it is the `or` of the edges into it. The way from the dominator to each edge is remembered, so the next
///   edge adds one term, and a chain of n alternatives takes O(n) operations.
/// - A ladder of tests that all lead to the block, as `a || b || c` makes, is just the `or` of the tests.
///
///       a --no--> b --no--> c --no-->           then:  a | b | c
///       |         |         |                   else:  !a & !b & !c
///       +---------+---------+--> then
class BlockMasks {
 public:
  struct Lanes {
    ir::ValueId local = ir::ValueId::none;
    ir::ValueId mask = ir::ValueId::none;
    bool is_local_uniform = true;
    bool is_uniform = true;
  };

  BlockMasks(const SourceLoop& source, ir::Builder& builder);

  Lanes& operator[](ir::BlockId block) { return blocks_[block].lanes; }
  /// The dominator of a block among those of its own loop.
  ir::BlockId parent_of(ir::BlockId block) const;
  /// Which of the lanes that ran `above`, a dominator of its origin, take an edge.
  ir::ValueId taking(const Edge& edge, ir::BlockId above);

  /// Edges keep their addresses.
  void add(Edge edge);
  std::span<Edge* const> edges_to(ir::BlockId block) const { return blocks_[block].edges; }
  /// The same, once the block is being written.
  std::span<Edge* const> take_edges_to(ir::BlockId block);
  std::size_t edge_count() const { return edges_.size(); }
  /// Of all but the first so many that were added.
  ir::SmallVector<Edge*> waiting_edges_since(std::size_t count);

  /// Works out a block's lanes from the edges into it. `loop_is_divergent` is of the inner loop that it lies in, if
  /// any.
  void enter(ir::BlockId block, bool loop_is_divergent);

 private:
  struct Facts {
    Lanes lanes;
    ir::SmallVector<Edge*, 2> edges;
    ir::BlockId above = ir::BlockId::none;     // The last dominator that `relative` was asked about,
    ir::ValueId relative = ir::ValueId::none;  // and which of its lanes arrive here.
  };

  bool runs_with_parent(ir::BlockId block, bool loop_is_divergent) const;
  ir::ValueId relative(ir::BlockId block, ir::BlockId above);
  ir::ValueId arriving(ir::BlockId block);

  const SourceLoop& source_;
  const analysis::Analyses& analyses_;
  ir::Builder& builder_;
  ir::SparseTable<ir::BlockId, Facts> blocks_;
  std::deque<Edge> edges_;
};

}  // namespace lanewise::vplan
