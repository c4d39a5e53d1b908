#include "opt/loops/reroll_rounds.h"

#include "opt/loops/moves.h"
#include "opt/loops/rewriter.h"
#include "opt/loops/rounds.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

constexpr int kLargestLoop = 1000;  // Instructions.

/// Copies the first round, and passes through the others without their actions.
class RoundRoller : public RewriterOf<Rounds> {
 public:
  using RewriterOf::RewriterOf;

 private:
  struct Position {
    ValueId value;
    ValueId first;
    std::int64_t stride;  // In a round.
  };

  void rewrite(const Rounds& rounds, Values initial) override {
    const LoopId loop = rounds.loop;
    note(loop, Rewrite::Rerolled);
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    copy_unless_within({guard.start, guard.bound}, kModerate, loop, initial);
    if (!builder_.reachable()) return;
    find_positions(rounds, initial);

    const std::size_t counter = phi_index(guard.counter);
    const ValueId trips = emit_trips(loop);
    Values first = initial;
    first[counter] = builder_.i64(0);
    const Values last = count_up(loop, first, builder_.binary(Op::Mul, trips, rounds.copies), [&](Values values) {
      round_ = values[counter];
      rounds_ = &rounds;
      copy_iteration(loop, values, Test::Stay);
      rounds_ = nullptr;
      if (!builder_.reachable()) return values;
      for (const auto [phi, after_first] : rounds.variables) values[phi_index(phi)] = mapped(after_first);
      values[counter] = builder_.binary(Op::Add, round_, 1);
      return values;
    });
    leave(loop, with_inductions_after(loop, initial, trips, last));
  }

  void find_positions(const Rounds& rounds, const Values& initial) {
    const Values phis = phis_of(source_, analyses_.loops[rounds.loop].header);
    for (std::size_t k = 0; k < phis.size(); ++k) set_copy(phis[k], initial[k]);
    positions_.clear();
    for (BlockId block : analyses_.loops[rounds.loop].blocks) {
      if (!analyses_.dominators.reachable(block)) continue;
      for (ValueId value : source_.insts_of(block)) {
        const std::optional<std::int64_t> stride = position_stride(analyses_, rounds.loop, value);
        if (!stride || *stride % rounds.copies != 0) continue;
        const ValueId first = emit(analyses_.evolution.polynomial(value), source_[value].type);
        positions_.push_back({value, first, *stride / rounds.copies});
      }
    }
  }

  ValueId as_position(ValueId value) {
    const Position* position = std::ranges::find(positions_, value, &Position::value);
    if (rounds_ == nullptr || position == positions_.end()) return ValueId::none;
    const ValueId round = builder_.resize(source_[value].type, round_, /*is_signed=*/false);
    return builder_.binary(Op::Add, builder_.binary(Op::Mul, round, position->stride), position->first);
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

  std::optional<BlockId> settle_branch(BlockId id) override {
    const ir::Block& block = source_[id];
    if (rounds_ == nullptr || ir::live_successors(source_, id).size() < 2) return std::nullopt;
    const int staying = analyses_.loops.contains(rounds_->loop, block.targets[0]) ? 0 : 1;
    const std::size_t number = number_of({id});
    if (number >= rounds_->round_size()) return block.targets[staying];
    if (analyses_.loops.contains(rounds_->loop, block.targets[1 - staying])) return std::nullopt;
    emit_check(number, 1 - staying);
    return block.targets[staying];
  }

  /// A check for each round, of which only the present one's can fail.
  void emit_check(std::size_t number, int failing_side) {
    const auto failure_in = [&](int copy) {
      const BlockId block = rounds_->actions[number + copy * rounds_->round_size()].block;
      return source_[source_[block].targets[failing_side]].last;
    };
    const ValueId condition = mapped(source_[rounds_->actions[number].block].condition);
    const BlockId passed = builder_.new_block();
    const BlockId failed = builder_.new_block(/*cold=*/true);
    builder_.branch(condition, failing_side == 1 ? passed : failed, failing_side == 1 ? failed : passed);
    if (builder_.start(failed)) {
      Values reported;
      for (ValueId value : source_.args(failure_in(0))) reported.push_back(mapped(value));
      const ValueId present = builder_.binary(Op::URem, round_, rounds_->copies);
      for (int copy = 1; copy < rounds_->copies; ++copy) {
        builder_.check(builder_.binary(Op::Ne, present, copy), source_[failure_in(copy)].imm, reported);
      }
      builder_.fail(source_[failure_in(0)].imm, reported);
    }
    builder_.start(passed);
  }

  const Rounds* rounds_ = nullptr;
  ValueId round_ = ValueId::none;  // Counted from 0, through all iterations.
  ir::SmallVector<Position> positions_;
};

std::vector<Rounds> find_unrolled_loops(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Rounds> found;
  for (LoopId id : analyses.loops.all().ids()) {
    const analysis::Loop& loop = analyses.loops[id];
    if (!loop.children.empty() || analyses.function[loop.header].cold || !upward_guard(analyses, id)) continue;
    if (!analyses.dominators.reachable(loop.header) || size_of(analyses, id) > kLargestLoop) continue;
    if (std::optional<Rounds> rounds = find_rounds(analyses, id)) found.push_back(std::move(*rounds));
  }
  return found;
}

}  // namespace

void reroll_rounds(Kernel& kernel) { rewrite_loops<RoundRoller>(kernel, find_unrolled_loops); }

}  // namespace lanewise::opt
