#pragma once

#include <functional>

#include "vplan/widen/carried.h"
#include "vplan/widen/memory.h"

namespace lanewise::vplan {

/// Emits the body for one step of the vector loop, by its schedule.
class StepWriter {
 public:
  StepWriter(const Widening& widening, Lanes& lanes, CarriedValues& carried, Memory& memory)
      : widening_(widening),
        recipes_(widening.recipes),
        function_(recipes_.body.function),
        builder_(widening.builder),
        lowering_(widening.lowering),
        lanes_(lanes),
        carried_(carried),
        memory_(memory) {}

  /// Runs the first `count` of `total` lanes, or all if that is none, and gives the state after them. A whole step in
  /// which some lane leaves, or a masked one in which the first does, goes to `stopped` with the state as it was.
  ir::Values emit(const ir::Values& state, int total, ValueId count, ir::Join& stopped);

  /// While this is set, a step that needs cold code stops instead if it can, so that a later stage holds the only copy.
  bool stops_at_cold_code = false;
  bool uses_reciprocals = false;
  /// The partial sums of each `add_partial` in turn, while they are in registers. They follow the state to `stopped`.
  ir::Values partials;

 private:
  /// The edges so far into one block of a guard or inner loop.
  struct Arrivals {
    BlockId block = BlockId::none;
    ir::Values inputs;
  };

  /// Kept so that a remainder can share them.
  struct Quotients {
    ir::Op op;
    ir::Values dividends;
    ir::Values divisors;
    ir::Values pieces;
    BlockId block;
  };

  void emit_value(ValueId value);
  void emit_cycle(const ir::Values& cycle);
  void emit_uniform(ValueId value);
  bool must_wait_for_exits(ValueId value) const;
  void test_exits();
  void require(ValueId check);
  /// Two conditions that together say that all lanes pass.
  std::array<ValueId, 2> ends_in_range(ValueId check);
  void add_partial(const ir::Inst& inst);

  bool is_wide_division(ValueId value) const;
  ir::Values wide_quotients(const ir::Inst& inst, int lanes);
  void divide_wide(ValueId value);
  void convert_wide(ValueId value);
  void divide_by_reciprocal(ValueId value);
  void divide_by_root(ValueId value);
  /// Computes pieces in the usual, cheap way, or in cold code in the way that always works.
  ir::Values unless_rare(ValueId is_rare, const std::function<ir::Values(bool is_usual)>& compute);

  void emit_flow(const Step& flow);
  bool has_effects(const Step& step) const;
  bool stop_before_cold_side(BlockId block, std::vector<Arrivals>& arrivals);
  void emit_terminator(BlockId block, std::vector<Arrivals>& arrivals);
  BlockId arrive(BlockId from, BlockId to, std::vector<Arrivals>& arrivals);
  ir::Values inputs_from(BlockId from, BlockId to);
  void bind_phis(BlockId block, const ir::Values& values);

  const Widening& widening_;
  const Recipes& recipes_;
  const ir::Function& function_;
  ir::Builder& builder_;
  Lowering& lowering_;
  Lanes& lanes_;
  CarriedValues& carried_;
  Memory& memory_;
  ir::Values state_at_start_;
  ir::Join* stopped_ = nullptr;
  ir::Values untested_exits_;
  std::vector<Quotients> quotients_;
  std::size_t partials_done_ = 0;
  bool has_had_effects_ = false;  // Then the step cannot be run again.
};

}  // namespace lanewise::vplan
