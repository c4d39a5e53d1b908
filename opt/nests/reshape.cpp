#include "opt/nests/reshape.h"

#include "opt/copier.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

class Reshaper : public Copier {
 public:
  Reshaper(Kernel& kernel, ir::Builder& builder, std::span<const LoopReshaping> reshapings)
      : Copier(kernel.analyses(), builder), reshapings_(reshapings) {}

 private:
  void copy_loop(LoopId loop, Values initial) override {
    if (loop == absorbed_ && column_ != ValueId::none) {
      fold_column(loop, initial);
      return;
    }
    if (loop == absorbed_) {
      const Values next = copy_iteration(loop, initial, Test::Stay);
      if (builder_.reachable()) copy_iteration(loop, next, Test::Leave);
      return;
    }
    const auto found = std::ranges::equal_range(reshapings_, loop, {}, &LoopReshaping::loop);
    const Reshaping reshaping = found.empty() ? Reshaping{} : found.front().reshaping;
    switch (reshaping.kind) {
      case Reshaping::Kind::None: Copier::copy_loop(loop, initial); break;
      case Reshaping::Kind::Interchange: interchange(loop, initial, reshaping); break;
      case Reshaping::Kind::Collapse: collapse(loop, initial); break;
      case Reshaping::Kind::Unroll: Copier::copy_loop(loop, in_groups(loop, initial, reshaping.copies)); break;
      case Reshaping::Kind::Peel: peel(loop, initial, reshaping.copies); break;
      case Reshaping::Kind::Unswitch:
      case Reshaping::Kind::Version: specialize(loop, initial, reshaping); break;
    }
  }

  /// Emits a new loop over the phis of `loop`, with its test, or one against `bound`. `body` gives their next values.
  template <class Body>
  Values emit_counted(LoopId loop, const Values& initial, ValueId bound, Body body) {
    const BlockId header = analyses_.loops[loop].header;
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    const Values source_phis = phis_of(source_, header);
    const Values phis = open_loop(loop, initial);
    ir::Inst test = source_[source_[header].condition];
    for (ValueId& arg : std::span(test.args).first(2)) {
      arg = arg == guard.counter ? phis[std::ranges::find(source_phis, arg) - source_phis.begin()] : bound;
    }
    const BlockId inside = builder_.new_block();
    const BlockId exit = builder_.new_block();
    const bool stays_if_true = analyses_.loops.contains(loop, source_[header].targets[0]);
    builder_.branch(builder_.emit(test), stays_if_true ? inside : exit, stays_if_true ? exit : inside);
    close_loop(phis, builder_.start(inside) ? body(phis) : Values{});
    builder_.start(exit);
    return phis;
  }

  ValueId bound_of(LoopId loop) { return mapped(analyses_.evolution.guard(loop)->bound); }

  Values in_groups(LoopId loop, const Values& initial, int copies) {
    const ValueId bound = builder_.binary(Op::Add, bound_of(loop), 1 - copies);
    return emit_counted(loop, initial, bound, [&](Values values) {
      for (int k = 0; k < copies && builder_.reachable(); ++k) values = copy_iteration(loop, values, Test::Stay);
      return values;
    });
  }

  void peel(LoopId loop, Values values, int count) {
    const Values phis = phis_of(source_, analyses_.loops[loop].header);
    const std::size_t counter = counter_index(loop);
    const ValueId first_bound =
        builder_.binary(Op::SMin, bound_of(loop), builder_.binary(Op::Add, values[counter], count));
    const std::size_t first_header = builder_.function().order.size();
    values = emit_counted(loop, values, first_bound,
                          [&](const Values& now) { return copy_iteration(loop, now, Test::Stay); });
    if (!builder_.reachable()) return;
    // So short a loop is not worth vectorizing.
    builder_.function()[builder_.function().order[first_header]].cold = true;

    values = emit_counted(loop, values, bound_of(loop), [&](Values now) {
      for (std::size_t k = 0; k < phis.size(); ++k) {
        const auto wrap_around = as_wrap_around(analyses_, loop, phis[k]);
        if (wrap_around && wrap_around->delay <= count)
          now[k] = builder_.binary(Op::Add, now[counter], wrap_around->offset);
      }
      return copy_iteration(loop, now, Test::Stay);
    });
    if (builder_.reachable()) copy_iteration(loop, values, Test::Leave);
  }

  /// The copy for where the value is 1 runs first. If it does, it leaves the other no iteration.
  void specialize(LoopId loop, const Values& initial, const Reshaping& reshaping) {
    const ValueId value = mapped(reshaping.value);
    const ValueId one = builder_.constant(builder_.type_of(value), 1);
    const ValueId bound = bound_of(loop);
    ir::Join done(builder_);
    done.arrive_if(reshaping.kind == Reshaping::Kind::Unswitch ? builder_.unary(Op::Not, value)
                                                               : builder_.binary(Op::Ne, value, one),
                   initial);
    set_copy(reshaping.value, one);
    if (builder_.reachable()) {
      done.arrive(emit_counted(loop, initial, bound,
                               [&](const Values& values) { return copy_iteration(loop, values, Test::Stay); }));
    }
    set_copy(reshaping.value, reshaping.kind == Reshaping::Kind::Unswitch ? builder_.boolean(false) : value);
    const Values rest = done.start();
    if (builder_.reachable()) Copier::copy_loop(loop, rest);
    set_copy(reshaping.value, value);
  }

  std::size_t counter_index(LoopId loop) const {
    const Values phis = phis_of(source_, analyses_.loops[loop].header);
    return std::ranges::find(phis, analyses_.evolution.guard(loop)->counter) - phis.begin();
  }

  /// Runs those iterations of an inner loop that fall in the current column, when its range is laid out in rows of
  /// `columns_`. Only the last of those rows may be short, so the columns agree on the number of the others.
  void fold_column(LoopId loop, Values values) {
    const std::size_t counter = counter_index(loop);
    const auto run_at = [&](Values now, ValueId first) {
      now[counter] = builder_.binary(Op::Add, first, column_);
      now = copy_iteration(loop, now, Test::Stay);
      if (builder_.reachable()) now[counter] = builder_.binary(Op::Add, first, columns_);
      return now;
    };
    if (analyses_.trip_counts[loop]->constant == columns_) {
      values = run_at(values, values[counter]);
    } else {
      const ValueId length = builder_.binary(Op::SMax, builder_.binary(Op::Sub, bound_of(loop), values[counter]), 0);
      const ValueId left = builder_.binary(Op::And, length, columns_ - 1);
      const ValueId end = builder_.binary(Op::Add, values[counter], builder_.binary(Op::Sub, length, left));
      const std::size_t header = builder_.function().order.size();
      values = emit_counted(loop, values, end, [&](const Values& now) { return run_at(now, now[counter]); });
      builder_.function()[builder_.function().order[header]].hints = {.is_arranged = true, .lanes = 1};
      ir::Join done(builder_);
      // All columns skip it together after whole rows.
      done.arrive_if(builder_.binary(Op::Eq, left, 0), values);
      done.arrive_if(builder_.binary(Op::SLe, builder_.convert(Op::Narrow, ir::kI32, left),
                                     builder_.convert(Op::Narrow, ir::kI32, column_)),
                     values);
      if (builder_.reachable()) done.arrive(run_at(values, end));
      values = done.start();
    }
    if (builder_.reachable()) copy_iteration(loop, values, Test::Leave);
  }

  /// All phis of `outer` but its counter are sums.
  void interchange(LoopId outer, const Values& initial, const Reshaping& reshaping) {
    const int columns = reshaping.copies;
    const LoopId inner = analyses_.loops[outer].children[0];
    const analysis::Guard guard = *analyses_.evolution.guard(inner);
    const std::size_t counter = counter_index(outer);
    const Values names = phis_of(source_, analyses_.loops[outer].header);
    const ir::LoopHints hints{.lanes = static_cast<std::uint8_t>(reshaping.lanes),
                              .parts = static_cast<std::uint8_t>(reshaping.lanes != 0 ? columns / reshaping.lanes : 0)};
    builder_.begin_loop(source_[analyses_.loops[inner].header].source_loop, hints);
    Values totals;
    Values zeros;
    for (std::size_t k = 0; k < initial.size(); ++k) {
      totals.push_back(builder_.loop_phi(k == counter ? builder_.i64(0) : initial[k],
                                         source_[k == counter ? guard.counter : names[k]].imm));
      zeros.push_back(k == counter ? initial[k] : builder_.constant(builder_.type_of(initial[k]), 0));
    }
    const BlockId inside = builder_.new_block();
    const BlockId exit = builder_.new_block();
    builder_.branch(builder_.binary(Op::SLt, totals[counter], columns), inside, exit);
    if (builder_.start(inside)) {
      absorbed_ = inner;
      column_ = totals[counter];
      columns_ = columns;
      Values sums = emit_counted(outer, zeros, bound_of(outer),
                                 [&](const Values& values) { return copy_iteration(outer, values, Test::Stay); });
      absorbed_ = LoopId::none;
      column_ = ValueId::none;
      sums[counter] = builder_.i64(1);
      builder_.set_fast(true);
      for (std::size_t k = 0; k < sums.size(); ++k) {
        builder_.set_next(
            totals[k], builder_.binary(builder_.type_of(sums[k]).is_float() ? Op::FAdd : Op::Add, totals[k], sums[k]));
      }
      builder_.set_fast(false);
    }
    builder_.end_loop();
    if (!builder_.start(exit)) return;
    totals[counter] = builder_.binary(Op::SMax, initial[counter], bound_of(outer));
    copy_iteration(outer, totals, Test::Leave);
  }

  /// The outer counter runs over all the elements.
  void collapse(LoopId outer, const Values& initial) {
    absorbed_ = analyses_.loops[outer].children[0];
    const std::size_t header = builder_.function().order.size();
    collapsed_count_ = builder_.binary(Op::Mul, bound_of(outer), bound_of(absorbed_));
    Values last = emit_counted(outer, initial, collapsed_count_,
                               [&](const Values& values) { return copy_iteration(outer, values, Test::Stay); });
    builder_.function()[builder_.function().order[header]].hints = {};  // They were of the rows alone.
    absorbed_ = LoopId::none;
    collapsed_count_ = ValueId::none;
    last[counter_index(outer)] = bound_of(outer);
    if (builder_.reachable()) copy_iteration(outer, last, Test::Leave);
  }

  ValueId translate(ValueId value) override {
    const ir::Inst& link = source_[value];
    const bool is_column = collapsed_count_ != ValueId::none && link.op == Op::Subscript &&
                           link.args[1] == analyses_.evolution.guard(absorbed_)->counter;
    if (!is_column) return Copier::translate(value);
    const ir::Inst& row = source_[link.args[0]];
    return builder_.op(Op::Subscript, ir::kI64,
                       {mapped(row.args[0]), mapped(row.args[1]), mapped(link.args[2]), collapsed_count_},
                       row.imm + link.imm + 1);
  }

  std::span<const LoopReshaping> reshapings_;
  LoopId absorbed_ = LoopId::none;  // An inner loop of which each iteration of the new one runs only a part.
  ValueId collapsed_count_ = ValueId::none;
  ValueId column_ = ValueId::none;  // Of an interchange, below `columns_`.
  int columns_ = 0;
};

}  // namespace

std::optional<WrapAround> as_wrap_around(const analysis::Analyses& analyses, LoopId loop, ValueId phi) {
  constexpr int kLongestDelay = 4;
  const analysis::ScalarEvolution& evolution = analyses.evolution;
  if (evolution.carrier(phi) != loop || analyses.function[phi].type != ir::kI64 || evolution.induction(phi))
    return std::nullopt;
  const analysis::Polynomial counter = evolution.polynomial(evolution.guard(loop)->counter);
  for (int delay = 1; delay <= kLongestDelay && evolution.carrier(phi) == loop; ++delay) {
    phi = analyses.function[phi].args[1];
    if (auto offset = (evolution.polynomial(phi) - counter).add(-delay).as_constant())
      return WrapAround{delay, *offset};
  }
  return std::nullopt;
}

void reshape(Kernel& kernel, std::span<const LoopReshaping> reshapings) {
  if (reshapings.empty()) return;
  History& history = kernel.history;
  for (const auto& [id, reshaping] : reshapings) {
    const analysis::Loop& loop = kernel.analyses().loops[id];
    const std::int32_t source_loop = kernel.function()[loop.header].source_loop;
    if (source_loop >= 0) history.reshaped[source_loop] = reshaping;
  }
  kernel.replace(copy_with<Reshaper>(kernel, reshapings));
}

ir::Function reshaped_nest(Kernel& kernel, LoopId nest, const LoopReshaping& trial) {
  ir::Function function = empty_like(kernel.function());
  ir::Builder builder(function);
  Reshaper(kernel, builder, std::span(&trial, 1)).copy_nest_alone(nest);
  ir::remove_dead_code(function);
  return function;
}

}  // namespace lanewise::opt
