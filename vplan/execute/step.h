#pragma once

#include <functional>

#include "vplan/execute/emitter.h"
#include "vplan/execute/state.h"

namespace lanewise::vplan {

/// One step of the vector loop while it is emitted: which lanes are active, and where each recipe's value is.
///
/// A uniform value is one scalar, and never "lane 0", which may be masked off. A strided value is its first lane and a
/// stride. A varying one is a row of pieces. Any of them can be read as pieces of any length:
///
///     uniform a          a              ->  [a a a a] [a a a a]
///     strided i          i, 1           ->  [i i+1 i+2 i+3] [i+4 i+5 i+6 i+7]
///     varying x          [0 1 2 3 4 5 6 7]  ->  [0 1 2 3] [4 5 6 7]
class Step : public Geometry {
 public:
  /// `live_in` gives the emitted value for an invariant of the scalar function.
  Step(const Plan& plan, Emitter& out, std::function<ir::ValueId(ir::ValueId)> live_in);

  /// Starts a step of `version` from `state`. The first `count` lanes are active, or all if that is none.
  void begin(const Version& version, std::span<const ir::ValueId> state, ir::ValueId count, ir::Join& restart);
  /// Leaves the loop, so that live-outs can read its last state.
  void end(std::span<const ir::ValueId> state);

  RecipeKind kind_of(RecipeId id) const { return kinds_[id]; }
  int lanes_of(RecipeId id) const { return lanes_of(plan[id]); }
  using Geometry::lanes_of;

  bool is_masked() const { return count_ != ir::ValueId::none; }
  ir::ValueId count() const { return is_masked() ? count_ : out.i64(lanes); }
  /// An exit idles the lanes from this one on.
  void shorten(ir::ValueId count) { count_ = count; }
  /// Abandons the step if `condition` holds. A later version runs its iterations again.
  void restart_if(ir::ValueId condition) { restart_->arrive_if(condition, state_); }
  void restart() { restart_->arrive(state_); }
  /// The same, but from the lane `lane` on. Only inductions may be carried.
  void restart_from(ir::ValueId lane) { restart_->arrive(moved(state_, lane)); }
  /// A state whose inductions are `iterations` further on, or back if that is negative.
  ir::Values moved(std::span<const ir::ValueId> state, ir::ValueId iterations) const;

  /// A uniform value, or the first lane of a strided one.
  ir::ValueId scalar(RecipeId id) const;
  ir::ValueId stride(RecipeId id) const;
  /// The `index`-th piece of so many lanes.
  ir::ValueId piece(RecipeId id, int piece_lanes, int index);
  ir::Values pieces(RecipeId id, int piece_lanes);
  ir::Values pieces(RecipeId id) { return pieces(id, lanes_of(id)); }
  /// A piece of the lanes that are active and in `mask`, which may be none for all. None if that is every lane.
  ir::ValueId active(RecipeId mask, int piece_lanes, int index);
  /// The same as a whole row, with no piece left out.
  ir::Values active(RecipeId mask);

  void set_scalar(RecipeId id, ir::ValueId scalar) { slots_[id].scalar = scalar; }
  void set_stride(RecipeId id, ir::ValueId stride) { slots_[id].stride = stride; }
  /// A piece that is none is computed when it is first read.
  void set_pieces(RecipeId id, std::span<const ir::ValueId> pieces, int piece_lanes);
  void set_pieces(RecipeId id, std::span<const ir::ValueId> pieces) {
    set_pieces(id, pieces, out.type_of(pieces[0]).lanes);
  }

  /// A recipe's state as the step began, and for the next step.
  std::span<const ir::ValueId> state(RecipeId id) const { return layout.slice_of(std::span(state_), id); }
  std::span<ir::ValueId> next_state(RecipeId id) { return layout.slice_of(std::span(next_), id); }
  const ir::Values& next_state() const { return next_; }

  /// Working space for replicate regions, each of which leaves it as it found it: none for every recipe.
  ir::Table<RecipeId, ir::ValueId>& values_in_lane() {
    if (values_in_lane_.size() == 0)
      values_in_lane_ = ir::Table<RecipeId, ir::ValueId>(plan.recipes.size(), ir::ValueId::none);
    return values_in_lane_;
  }

  const Plan& plan;
  Emitter& out;
  std::function<ir::ValueId(ir::ValueId)> live_in;
  StateLayout layout;
  ir::Values initial;  // The scalar loop's phis as the vector code starts.
  /// Vectors that stay in registers throughout, by recipe.
  std::vector<std::pair<RecipeId, ir::Values>> tables;
  ir::Join* inner_exit = nullptr;  // Of the inner loop being emitted.
  /// Set by a live-out if lanes may have changed its result, which scalar code must then find from the start.
  ir::ValueId must_run_again = ir::ValueId::none;

 private:
  struct Slot {
    ir::ValueId scalar = ir::ValueId::none;
    ir::ValueId stride = ir::ValueId::none;
    std::uint32_t first_piece = 0;
    std::uint16_t lanes = 0;  // Of each piece; 0 if it has none in this step.
  };

  ir::ValueId own_piece(RecipeId id, int index);
  ir::ValueId strided_piece(RecipeId id, int piece_lanes, int index);

  ir::Table<RecipeId, RecipeKind> kinds_;
  ir::Table<RecipeId, Slot> slots_;
  ir::Table<RecipeId, ir::ValueId> values_in_lane_;
  std::vector<ir::ValueId> pieces_;
  ir::ValueId count_ = ir::ValueId::none;
  ir::Values state_;
  ir::Values next_;
  ir::Join* restart_ = nullptr;
};

/// Whether a mask is false in all idle lanes, so that a masked step need not clear them.
bool excludes_idle_lanes(const Plan& plan, RecipeId mask);

}  // namespace lanewise::vplan
