#include "opt/loops/reroll_rounds.h"

#include "ir/frame.h"
#include "opt/loops/moves.h"
#include "opt/loops/rewriter.h"
#include "opt/loops/rounds.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

constexpr int kLargestWithRounds = 1000;  // Instructions.

/// Copies the first round, and passes through the others without their actions.
class RoundRoller : public RewriterOf<Rounds> {
 public:
  using RewriterOf::RewriterOf;

 private:
  struct Position {
    ValueId value;
    ValueId first;
    std::int64_t stride;  // In an iteration.
  };
  /// The way out of the rolled loop at one of the first round's branches.
  struct Leaving {
    std::size_t action;
    BlockId block;
    std::vector<Values> inputs;  // Those of each round's `Rounds::Exit`, mapped.
  };

  void rewrite(const Rounds& rounds, Values initial) override {
    const LoopId loop = rounds.loop;
    note(loop, Rewrite::Rerolled);
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    copy_unless_within({guard.start, guard.bound}, kModerate, loop, initial);
    if (!builder_.reachable()) return;
    find_positions(rounds, initial);

    const std::size_t counter = phi_index(guard.counter);
    const ValueId groups = emit_groups(loop);
    Values first = initial;
    first[counter] = builder_.i64(0);
    const Values last = count_up(loop, first, builder_.binary(Op::Mul, groups, rounds.copies), [&](Values values) {
      round_ = values[counter];
      rounds_ = &rounds;
      copy_iteration(loop, values, Test::Stay);
      rounds_ = nullptr;
      if (!builder_.reachable()) return values;
      for (const auto [phi, after_first] : rounds.variables) values[phi_index(phi)] = mapped(after_first);
      values[counter] = builder_.binary(Op::Add, round_, 1);
      return values;
    });
    leave(loop, with_inductions_after(loop, initial, builder_.binary(Op::SMax, groups, 0), last));
    for (const Leaving& leaving : std::exchange(leavings_, {})) take_exit(rounds, leaving);
  }

  /// Goes where the present round's exit does.
  void take_exit(const Rounds& rounds, const Leaving& leaving) {
    builder_.start(leaving.block);
    const ValueId present = builder_.binary(Op::URem, round_, rounds.copies);
    const ValueId iteration = builder_.binary(Op::UDiv, round_, rounds.copies);
    for (int copy = 0; copy < rounds.copies && builder_.reachable(); ++copy) {
      const Rounds::Exit& exit = exit_at(rounds, leaving.action, copy);
      ir::Join later(builder_);
      if (copy + 1 < rounds.copies) later.arrive_if(builder_.binary(Op::Ne, present, copy), {});
      Values inputs = leaving.inputs[copy];
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        const Position* position = std::ranges::find(positions_, exit.inputs[k], &Position::value);
        if (position != positions_.end()) inputs[k] = advanced(*position, iteration, position->stride);
      }
      go_to(exit.target, inputs);
      later.start();
    }
  }

  static const Rounds::Exit& exit_at(const Rounds& rounds, std::size_t action, int copy) {
    return *std::ranges::find(rounds.exits, action + copy * rounds.round_size(), &Rounds::Exit::action);
  }

  void find_positions(const Rounds& rounds, const Values& initial) {
    const Values phis = phis_of(source_, analyses_.loops[rounds.loop].header);
    for (std::size_t k = 0; k < phis.size(); ++k) set_copy(phis[k], initial[k]);
    positions_.clear();
    for (BlockId block : analyses_.loops[rounds.loop].blocks) {
      if (!analyses_.dominators.reachable(block)) continue;
      for (ValueId value : source_.insts_of(block)) {
        const std::optional<std::int64_t> stride = position_stride(analyses_, rounds.loop, value);
        if (!stride) continue;
        const ValueId first = emit(analyses_.evolution.polynomial(value), source_[value].type);
        positions_.push_back({value, first, *stride});
      }
    }
  }

  ValueId advanced(const Position& position, ValueId steps, std::int64_t stride) {
    steps = builder_.resize(source_[position.value].type, steps, /*is_signed=*/false);
    return builder_.binary(Op::Add, builder_.binary(Op::Mul, steps, stride), position.first);
  }

  ValueId as_position(ValueId value) {
    const Position* position = std::ranges::find(positions_, value, &Position::value);
    if (rounds_ == nullptr || position == positions_.end() || position->stride % rounds_->copies != 0)
      return ValueId::none;
    return advanced(*position, round_, position->stride / rounds_->copies);
  }

  std::size_t number_of(Action action) const {
    return std::ranges::find(rounds_->actions, action) - rounds_->actions.begin();
  }

  ValueId phi_output(ValueId phi, ValueId copy) override {
    const ValueId position = as_position(phi);
    return position != ValueId::none ? position : copy;
  }

  ValueId translate(ValueId value) override {
    if (const ValueId position = as_position(value); position != ValueId::none) return position;
    const ir::Inst& inst = source_[value];
    if (rounds_ == nullptr || ir::has(inst.op, ir::kPure) || number_of({inst.block, value}) < rounds_->round_size()) {
      return Copier::translate(value);
    }
    return inst.type.is_void() ? ValueId::none : builder_.constant(inst.type, 0);  // Nothing that is kept reads it.
  }

  /// A loop in a later round is left at once.
  void copy_unchanged(LoopId id, Values initial) override {
    const std::optional<BlockId> exit = rounds_ != nullptr ? exit_if_in_later_round(id) : std::nullopt;
    if (!exit) {
      RewriterOf::copy_unchanged(id, initial);
      return;
    }
    for (BlockId block : analyses_.loops[id].blocks) {
      for (ValueId value : source_.insts_of(block)) {
        if (!source_[value].type.is_void()) set_copy(value, builder_.constant(source_[value].type, 0));
      }
    }
    Values inputs;
    for (ValueId phi : phis_of(source_, *exit)) inputs.push_back(builder_.constant(source_[phi].type, 0));
    go_to(*exit, inputs);
  }

  std::optional<BlockId> exit_if_in_later_round(LoopId inner) const {
    const analysis::Loops& loops = analyses_.loops;
    for (BlockId block : loops[inner].blocks) {
      if (!analyses_.dominators.reachable(block)) continue;
      for (BlockId target : ir::live_successors(source_, block)) {
        if (loops.contains(inner, target) || !loops.contains(rounds_->loop, target)) continue;
        return number_of({block}) >= rounds_->round_size() ? std::optional(target) : std::nullopt;
      }
    }
    return std::nullopt;
  }

  std::optional<BlockId> settle_branch(BlockId id) override {
    const ir::Block& block = source_[id];
    if (rounds_ == nullptr || ir::live_successors(source_, id).size() < 2) return std::nullopt;
    const int staying = analyses_.loops.contains(rounds_->loop, block.targets[0]) ? 0 : 1;
    const std::size_t number = number_of({id});
    if (number >= rounds_->round_size()) return block.targets[staying];
    const BlockId outside = block.targets[1 - staying];
    if (analyses_.loops.contains(rounds_->loop, outside)) return std::nullopt;

    const BlockId stays = builder_.new_block();
    const BlockId leaves = builder_.new_block(source_[outside].cold);
    builder_.branch(mapped(block.condition), staying == 0 ? stays : leaves, staying == 0 ? leaves : stays);
    if (!fails_at_once(source_, outside)) {
      note_exit(number, leaves);
    } else if (builder_.start(leaves)) {
      emit_failure(number, 1 - staying);
    }
    builder_.start(stays);
    return block.targets[staying];
  }

  void note_exit(std::size_t number, BlockId block) {
    Leaving& leaving = leavings_.emplace_back(Leaving{number, block});
    for (int copy = 0; copy < rounds_->copies; ++copy) {
      Values& inputs = leaving.inputs.emplace_back(exit_at(*rounds_, number, copy).inputs);
      for (ValueId& input : inputs) {
        if (!position_stride(analyses_, rounds_->loop, input) || analyses_.evolution.is_invariant(input, rounds_->loop))
          input = mapped(input);
      }
    }
  }

  /// At the site of the present round's check.
  void emit_failure(std::size_t number, int failing_side) {
    const auto failure_in = [&](int copy) {
      const BlockId block = rounds_->actions[number + copy * rounds_->round_size()].block;
      return source_[source_[block].targets[failing_side]].last;
    };
    const ValueId present = builder_.binary(Op::URem, round_, rounds_->copies);
    ValueId site = builder_.i64(source_[failure_in(0)].imm);
    for (int copy = 1; copy < rounds_->copies; ++copy) {
      site = builder_.select(builder_.binary(Op::Eq, present, copy), builder_.i64(source_[failure_in(copy)].imm), site);
    }
    Values reported(ir::frame::kSiteAmongValues, builder_.i64(0));
    std::ranges::transform(source_.args(failure_in(0)), reported.begin(), [&](ValueId value) { return mapped(value); });
    reported.push_back(site);
    builder_.fail(ir::frame::kVaryingSite, reported);
  }

  const Rounds* rounds_ = nullptr;
  ValueId round_ = ValueId::none;  // Counted from 0, through all iterations.
  ir::SmallVector<Position> positions_;
  std::vector<Leaving> leavings_;
};

std::vector<Rounds> find_unrolled_loops(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Rounds> found;
  for (LoopId id : analyses.loops.all().ids()) {
    const analysis::Loop& loop = analyses.loops[id];
    if (analyses.function[loop.header].cold || !upward_guard(analyses, id)) continue;
    if (!found.empty() && analyses.loops.contains(found.back().loop, loop.header)) continue;
    if (!analyses.dominators.reachable(loop.header) || loop.blocks.size() > kLargestWithRounds) continue;
    if (size_of(analyses, id) > kLargestWithRounds) continue;
    if (std::optional<Rounds> rounds = find_rounds(analyses, id)) found.push_back(std::move(*rounds));
  }
  return found;
}

}  // namespace

void reroll_rounds(Kernel& kernel) { rewrite_loops<RoundRoller>(kernel, find_unrolled_loops); }

}  // namespace lanewise::opt
