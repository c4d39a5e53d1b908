#include "opt/loops/split_at_wraps.h"

#include "opt/loops/rewriter.h"
#include "opt/loops/runs.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;
using Piece = Runs::Piece;
using Kind = Piece::Kind;

constexpr int kLargestWithWraps = 800;  // Instructions.
constexpr std::int64_t kFewestTripsWithWraps = 16;

class WrapSplitter : public RewriterOf<Runs> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Runs& runs, Values initial) override {
    const LoopId loop = runs.loop;
    note(loop, Rewrite::SplitAtWraps);
    copy_unless(are_runs_long(runs), loop, initial, /*is_rare=*/false);
    if (!builder_.reachable()) return;
    const ValueId bound = mapped(analyses_.evolution.guard(loop)->bound);
    const std::size_t header = builder_.function().order.size();
    const Values last = count_up(loop, initial, bound, [&](const Values& first) { return copy_run(runs, first); });
    builder_.function()[builder_.function().order[header]].source_loop = -1;
    leave(loop, last);
  }

  /// The rest also relies on this for divisors to be positive.
  ValueId are_runs_long(const Runs& runs) {
    ValueId all = builder_.boolean(true);
    const auto require = [&](ValueId value, std::int64_t least) {
      const ValueId is_enough = builder_.binary(Op::SLe, builder_.constant(builder_.type_of(value), least), value);
      all = builder_.binary(Op::And, all, is_enough);
    };
    for (const Piece& piece : runs.pieces) {
      if (piece.kind != Kind::Modulo) continue;
      const ValueId divisor = mapped(piece.operands[1]);
      const bool is_mask = source_[piece.value].op == Op::And;
      require(is_mask ? trailing_ones(divisor) : divisor, is_mask ? kShortestRing - 1 : kShortestRing);
    }
    for (const analysis::Polynomial& period : runs.cursor_periods)
      require(builder_.unary(Op::Abs, emit(period)), kShortestRing);
    // Getting into a run is cheap beside a call, but not beside a short inner loop.
    if (analyses_.loops[runs.loop].parent != LoopId::none)
      require(emit(analyses_.trip_counts[runs.loop]->distance), kFewestTripsWithWraps);
    return all;
  }

  ValueId trailing_ones(ValueId mask) {
    return builder_.binary(Op::And, mask, builder_.unary(Op::Not, builder_.binary(Op::Add, mask, 1)));
  }

  /// Takes the values of the loop's phis before a run, and gives those after it.
  Values copy_run(const Runs& runs, const Values& first) {
    const analysis::Guard guard = *analyses_.evolution.guard(runs.loop);
    const std::size_t counter = phi_index(guard.counter);
    const ValueId start = first[counter];
    compute_first_values(runs, first);
    further_ = builder_.binary(Op::Add, builder_.binary(Op::Sub, mapped(guard.bound), start), -1);
    for (const Piece& piece : runs.pieces) end_run_at(runs, piece);
    const ValueId end = builder_.binary(Op::Add, builder_.binary(Op::Add, start, further_), 1);

    Values last_cursors = first;
    for (const Piece& piece : runs.pieces) {
      origins_.push_back(advanced(mapped(piece.value), -piece.stride, start));
      if (piece.kind != Kind::Cursor) continue;
      last_cursors[phi_index(piece.value)] = advanced(mapped(source_[piece.value].args[1]), piece.stride, further_);
    }
    // Neither clamp changes anything but the counter's known range.
    Values initial = first;
    initial[counter] = builder_.binary(Op::SMax, start, mapped(guard.start));
    runs_ = &runs;
    Values last =
        count_up(runs.loop, initial, builder_.binary(Op::SMin, end, mapped(guard.bound)), [&](const Values& now) {
          counter_ = now[counter];
          return copy_iteration(runs.loop, now, Test::Stay);
        });
    runs_ = nullptr;
    origins_.clear();
    for (std::size_t k = 0; k < last.size(); ++k) {
      if (last_cursors[k] != first[k]) last[k] = last_cursors[k];
    }
    last[counter] = end;
    return last;
  }

  void compute_first_values(const Runs& runs, const Values& phis) {
    for (const Piece& piece : runs.pieces) {
      const ir::Inst& inst = source_[piece.value];
      builder_.set_line(inst.line);
      const auto operand = [&](std::size_t k) { return mapped(piece.operands[k]); };
      if (analyses_.evolution.carrier(piece.value) == runs.loop) {
        set_copy(piece.value, phis[phi_index(piece.value)]);
      } else if (piece.kind == Kind::Choice) {
        set_copy(piece.value, builder_.select(operand(0), operand(1), operand(2)));
      } else if (inst.op == Op::Select) {  // A floored modulo.
        const ValueId remainder = builder_.binary(Op::SRem, operand(0), operand(1));
        const ValueId raised = builder_.binary(Op::Add, remainder, operand(1));
        set_copy(piece.value, builder_.select(builder_.binary(Op::SLt, remainder, 0), raised, remainder));
      } else {
        set_copy(piece.value, Copier::translate(piece.value));
      }
    }
  }

  ValueId advanced(ValueId value, std::int64_t stride, ValueId steps) {
    if (stride == 0) return value;
    const ValueId narrowed = builder_.resize(builder_.type_of(value), steps, /*is_signed=*/false);
    if (stride == -1) return builder_.binary(Op::Sub, value, narrowed);
    return builder_.binary(Op::Add, value, builder_.binary(Op::Mul, narrowed, stride));
  }

  // The length of a run.

  void end_run_at(const Runs& runs, const Piece& piece) {
    const ir::Inst& inst = source_[piece.value];
    switch (piece.kind) {
      case Kind::Linear: break;
      case Kind::Cursor: {
        const ValueId usual = builder_.binary(Op::Add, mapped(piece.value), piece.stride);
        end_at_once_unless(builder_.binary(Op::Eq, mapped(inst.args[1]), usual));
        break;
      }
      case Kind::Modulo: end_at_wrap(runs, piece); break;
      case Kind::Extension: end_at_overflow(runs, inst.args[0], inst.op == Op::SExt); break;
      case Kind::Test: end_at_change(runs, inst); break;
      case Kind::Choice:
        if (runs.stride_of(piece.operands[1]) != piece.stride) {
          end_at_once_unless(builder_.unary(Op::Not, mapped(piece.operands[0])));
        } else if (runs.stride_of(piece.operands[2]) != piece.stride) {
          end_at_once_unless(mapped(piece.operands[0]));
        }
        break;
    }
  }

  void end_at_once_unless(ValueId condition) { further_ = builder_.select(condition, further_, builder_.i64(0)); }

  /// `room` is unsigned.
  void end_within(ValueId room, std::int64_t stride) {
    const ValueId wide = builder_.resize(ir::kI64, room, /*is_signed=*/false);
    further_ = builder_.binary(Op::UMin, further_, builder_.binary(Op::UDiv, wide, std::abs(stride)));
  }

  /// Ends the run before `moving` passes between `below` and the number after it.
  void end_at_crossing(const Runs& runs, ValueId moving, ValueId below) {
    const std::int64_t stride = runs.stride_of(moving);
    const ValueId rising = builder_.binary(Op::Sub, below, mapped(moving));
    end_within(stride > 0 ? rising : builder_.unary(Op::Not, rising), stride);
  }

  void end_at_overflow(const Runs& runs, ValueId moving, bool is_signed) {
    const ir::Type type = source_[moving].type;
    const analysis::Interval range = analyses_.ranges[moving];
    if (is_signed && range.within({ir::signed_min(type) / 2, ir::signed_max(type) / 2})) return;
    end_at_crossing(runs, moving, builder_.constant(type, is_signed ? ir::signed_max(type) : -1));
  }

  void end_at_change(const Runs& runs, const ir::Inst& test) {
    const bool left_moves = runs.stride_of(test.args[0]) != 0;
    const ValueId moving = test.args[left_moves ? 0 : 1];
    const ValueId fixed = mapped(test.args[left_moves ? 1 : 0]);
    const bool is_equality = test.op == Op::Eq || test.op == Op::Ne;
    const bool changes_above = (test.op == Op::SLe || test.op == Op::ULe) == left_moves;
    if (is_equality || changes_above) end_at_crossing(runs, moving, fixed);
    if (is_equality || !changes_above) end_at_crossing(runs, moving, builder_.binary(Op::Add, fixed, -1));
    if (!is_equality) end_at_overflow(runs, moving, test.op == Op::SLt || test.op == Op::SLe);
  }

  void end_at_wrap(const Runs& runs, const Piece& piece) {
    const Modulo::Kind kind = as_modulo(source_, piece.value)->kind;
    const ValueId dividend = mapped(piece.operands[0]);
    const ValueId divisor = mapped(piece.operands[1]);
    // How far the value is above the lowest of its period, and how far it can be.
    ValueId position = mapped(piece.value);
    ValueId highest = builder_.binary(Op::Add, divisor, -1);
    if (kind == Modulo::Kind::Mask) {
      highest = trailing_ones(divisor);
      position = builder_.binary(Op::And, dividend, highest);
    } else {
      end_at_overflow(runs, piece.operands[0], kind != Modulo::Kind::Unsigned);
    }
    if (kind == Modulo::Kind::Truncated && analyses_.ranges[piece.operands[0]].low < 0) {
      const ValueId raised = builder_.binary(Op::Add, position, highest);
      position = builder_.select(builder_.binary(Op::SLt, dividend, 0), raised, position);
    }
    end_within(piece.stride > 0 ? builder_.binary(Op::Sub, highest, position) : position, piece.stride);
  }

  // Within a run.

  ValueId in_run(ValueId value) {
    if (runs_ == nullptr || !runs_->positions.contains(value)) return ValueId::none;
    const Piece& piece = runs_->piece(value);
    return piece.kind == Kind::Linear ? ValueId::none
                                      : advanced(origins_[runs_->positions.at(value)], piece.stride, counter_);
  }
  ValueId translate(ValueId value) override {
    const ValueId linear = in_run(value);
    return linear != ValueId::none ? linear : Copier::translate(value);
  }
  ValueId phi_output(ValueId phi, ValueId copy) override {
    const ValueId linear = in_run(phi);
    return linear != ValueId::none ? linear : copy;
  }

  ValueId further_ = ValueId::none;  // How many iterations follow the run's first.
  const Runs* runs_ = nullptr;
  Values origins_;  // What each piece would be with the counter at 0, if the run went back so far.
  ValueId counter_ = ValueId::none;
};

bool may_wrap(const analysis::Analyses& analyses, LoopId loop) {
  const ir::Function& function = analyses.function;
  for (BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (!inst.type.is_integer()) continue;
      if (inst.op == Op::SRem || inst.op == Op::URem || inst.op == Op::And) return true;
      const Op next = inst.op == Op::Phi && block == analyses.loops[loop].header ? function[inst.args[1]].op : Op::Add;
      if (next == Op::Select || next == Op::Phi) return true;
    }
  }
  return false;
}

/// Such a loop gets its lanes from the one around it, or else its speed from the sum.
bool is_inner_strict_sum(Kernel& kernel, LoopId id) {
  const ir::Function& function = kernel.function();
  const analysis::Loop& loop = kernel.analyses().loops[id];
  if (loop.parent == LoopId::none || !kernel.accesses().written_by(id).empty()) return false;
  return std::ranges::any_of(phis_of(function, loop.header),
                             [&](ValueId phi) { return function[phi].type.is_float() && !function.info->is_fast; });
}

std::vector<Runs> find_rings(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Runs> chosen;
  int growth = 0;
  for (LoopId id : analyses.loops.all().ids()) {
    const analysis::Loop& loop = analyses.loops[id];
    if (!loop.children.empty() || analyses.function[loop.header].cold || !may_wrap(analyses, id)) continue;
    const std::optional<analysis::Guard> guard = upward_guard(analyses, id);
    if (!guard || guard->step != 1 || expected_trips(analyses, id) < kFewestTripsWithWraps) continue;
    std::optional<Runs> runs = find_runs(analyses, id);
    const int size = runs ? size_of(analyses, id) : 0;
    if (!runs || size > kLargestWithWraps || growth + size > kMostGrowth || is_inner_strict_sum(kernel, id)) continue;
    growth += size;
    chosen.push_back(std::move(*runs));
  }
  return chosen;
}

}  // namespace

void split_at_wraps(Kernel& kernel) { rewrite_loops<WrapSplitter>(kernel, find_rings); }

}  // namespace lanewise::opt
