#include "vplan/widen/step.h"

#include "vplan/widen/replicate.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Values;

namespace {
constexpr ValueId kNone = ValueId::none;
}

Values StepWriter::emit(const Values& state, int total, ValueId count, ir::Join& stopped) {
  state_at_start_ = state;
  state_at_start_.append(partials);
  has_had_effects_ = false;
  stopped_ = &stopped;
  partials_done_ = 0;
  builder_.set_folds_branches(false);
  lanes_.begin_step(total, count);
  carried_.begin_step(state);
  for (const Step& step : recipes_.schedule) {
    if (step.kind == Step::Kind::Flow || step.kind == Step::Kind::Serial) test_exits();
    has_had_effects_ |= has_effects(step);
    switch (step.kind) {
      case Step::Kind::Single: emit_value(step.values[0]); break;
      case Step::Kind::Flow: emit_flow(step); break;
      case Step::Kind::Cycle: emit_cycle(step.values); break;
      case Step::Kind::Serial: carried_.run_serially(step.values); break;
    }
  }
  test_exits();
  builder_.set_folds_branches(true);
  return carried_.end_step();
}

bool StepWriter::has_effects(const Step& step) const {
  const auto is_effect = [&](ValueId value) {
    const Op op = function_[value].op;
    return op == Op::AddPartial ? partials.empty() : ir::has(op, ir::kWrites) || op == Op::Call;
  };
  for (std::uint32_t position = step.first + 1; position < step.last; ++position) {
    for (ValueId value : function_.insts_of(function_.order[position])) {
      if (is_effect(value)) return true;
    }
  }
  return std::ranges::any_of(step.values, is_effect);
}

void StepWriter::emit_cycle(const Values& cycle) {
  const Carried& carried = *recipes_.carried_by(cycle[0]);
  const bool is_scan = carried.kind == Carried::Kind::Scan;
  if (is_scan) carried_.scan(cycle);
  for (ValueId link : std::span(cycle).subspan(1)) {
    if (!is_scan || link != carried.next) emit_value(link);
  }
}

/// Exits are tested as late as can be, so that one test serves several.
bool StepWriter::must_wait_for_exits(ValueId value) const {
  const ir::Inst& inst = function_[value];
  if (inst.op == Op::Load) return !recipes_.body.accesses[inst.imm].is_speculable;
  if (inst.op == Op::Leave || inst.op == Op::Phi) return false;
  const auto takes_active_lanes = [&](const Carried& carried) {
    return carried.next == value && (carried.kind == Carried::Kind::Sum || carried.kind == Carried::Kind::Selected);
  };
  return !ir::has(inst.op, ir::kPure) || std::ranges::any_of(recipes_.carried, takes_active_lanes);
}

void StepWriter::emit_value(ValueId value) {
  const ir::Inst& inst = function_[value];
  builder_.set_line(inst.line);
  if (!untested_exits_.empty() && must_wait_for_exits(value)) test_exits();
  if (carried_.visit(value) || recipes_.recipe[value] == Recipe::OnDemand) return;
  switch (inst.op) {
    case Op::Load:
    case Op::Store: memory_.emit(value); return;
    case Op::Leave: untested_exits_.push_back(inst.args[0]); return;
    case Op::Require: require(value); return;
    case Op::Call: replicate(widening_, lanes_, std::array{value}); return;
    case Op::AddPartial: add_partial(inst); return;
    default: break;
  }
  if (!recipes_.varies(value)) {
    emit_uniform(value);
    return;
  }
  if (is_wide_division(value)) {
    divide_wide(value);
    return;
  }
  const int lanes = lanes_.lanes_of(value);
  if (!lanes_.is_masked() && is_slow_conversion(recipes_, widening_.target, value, lanes)) {
    convert_wide(value);
    return;
  }
  if (divides_by_root(recipes_, widening_.target, value)) {
    divide_by_root(value);
    return;
  }
  // An inexact quotient must be the same in every step, since an address decides which steps are masked.
  const bool is_exact = (inst.flags & ir::kFast) == 0;
  if (uses_reciprocals && !(is_exact && lanes_.is_masked()) && has_steady_divisor(recipes_, value)) {
    divide_by_reciprocal(value);
    return;
  }
  Values pieces;
  for (int k = 0; k * lanes < lanes_.total(); ++k) {
    const ValueId piece =
        inst.op == Op::Active ? lanes_.effective(inst.args[0], lanes, k) : lanes_.compute_piece(value, lanes, k);
    pieces.push_back(piece == kNone ? builder_.constant(ir::kBool.with_lanes(lanes), 1) : piece);
  }
  lanes_.set_pieces(value, pieces);
}

Values StepWriter::unless_rare(ValueId is_rare, const std::function<Values(bool is_usual)>& compute) {
  if (const auto known = builder_.function().constant(is_rare)) return compute(*known == 0);
  const BlockId usual = builder_.new_block();
  const BlockId rare = builder_.new_block(/*cold=*/true);
  builder_.branch(is_rare, rare, usual);
  ir::Join done(builder_);
  if (builder_.start(usual)) done.arrive(compute(true));
  if (builder_.start(rare)) done.arrive(compute(false));
  return done.start();
}

void StepWriter::emit_uniform(ValueId value) {
  const ir::Inst& inst = function_[value];
  const auto pieces_of = [&](ValueId mask) { return lanes_.pieces(mask, lanes_.lanes_of(mask)); };
  if (inst.op == Op::AnyLane) {
    lanes_.set_scalar(value, lanes_.any(pieces_of(inst.args[0])));
  } else if (inst.op == Op::FirstLane) {
    lanes_.set_scalar(value, lanes_.lane_value(inst.args[0], lanes_.first_lane(pieces_of(inst.args[1]))));
  } else if (inst.op == Op::Scratch) {
    lanes_.set_scalar(value, builder_.op(Op::Scratch, ir::kI64, {}, inst.imm * lanes_.total()));
  } else {
    lanes_.compute_scalar(value);
  }
}

void StepWriter::test_exits() {
  if (untested_exits_.empty()) return;
  int lanes = widening_.lanes;
  for (ValueId exit : untested_exits_) lanes = std::min(lanes, recipes_.varies(exit) ? lanes_.lanes_of(exit) : lanes);
  lanes = std::min(lanes, widening_.lanes_at(8));
  Values leaving(lanes_.total() / lanes, builder_.constant(ir::kBool.with_lanes(lanes), 0));
  ValueId all_leave = builder_.boolean(false);
  for (ValueId exit : untested_exits_) {
    if (recipes_.shape(exit).is_uniform()) {
      all_leave = builder_.binary(Op::Or, all_leave, lanes_.scalar(exit));
      continue;
    }
    for (int k = 0; k < std::ssize(leaving); ++k)
      leaving[k] = builder_.binary(Op::Or, leaving[k], lanes_.piece(exit, lanes, k));
  }
  untested_exits_.clear();
  stopped_->arrive_if(all_leave, state_at_start_);
  if (!lanes_.is_masked()) {
    stopped_->arrive_if(lanes_.any(leaving), state_at_start_);
    return;
  }
  lanes_.set_count(builder_.binary(Op::UMin, lanes_.count(), lanes_.first_lane(leaving)));
  stopped_->arrive_if(builder_.binary(Op::Eq, lanes_.count(), 0), state_at_start_);
}

std::array<ValueId, 2> StepWriter::ends_in_range(ValueId check) {
  const ir::Inst& test = function_[function_.args(check)[0]];
  const ValueId index = test.args[0];
  const ValueId extent = lanes_.scalar(test.args[1]);
  if (const Carried* counter = recipes_.counter_behind(index)) {
    const ValueId start = lanes_.scalar(counter->phi);
    const ValueId counted =
        builder_.resize(builder_.type_of(start), lanes_.population(lanes_.effective(counter->value)), false);
    const ValueId first = with_counter_at(widening_, index, start);
    const ValueId end = with_counter_at(widening_, index, builder_.binary(Op::Add, start, counted));
    return {builder_.binary(Op::ULe, first, end), builder_.binary(Op::ULe, end, extent)};
  }
  ValueId low = lanes_.scalar(index);
  ValueId high = lanes_.lane_value(index, builder_.binary(Op::Add, lanes_.count(), -1));
  if (*recipes_.shape(index).stride < 0) std::swap(low, high);
  return {builder_.binary(Op::ULe, low, high), builder_.binary(Op::ULt, high, extent)};
}

void StepWriter::require(ValueId check) {
  const auto args = function_.args(check);
  const ValueId condition = args[0];
  const ValueId mask = recipes_.mask_of(check);
  const bool is_uniform = recipes_.shape(condition).is_uniform();
  ir::Join passed(builder_);
  if (is_uniform) passed.arrive_if(lanes_.scalar(condition), {}, /*rest_is_cold=*/true);
  if (is_range_check(recipes_, check)) {
    const auto [is_in_order, is_within] = ends_in_range(check);
    const BlockId in_order = builder_.new_block();
    const BlockId doubtful = builder_.new_block(/*cold=*/true);
    builder_.branch(is_in_order, in_order, doubtful);
    builder_.start(in_order);
    passed.arrive_if(is_within, {}, /*rest_is_cold=*/true);
    builder_.jump(doubtful);
    builder_.start(doubtful);
  }

  const int lanes = lanes_.lanes_of(is_uniform && mask != kNone ? mask : condition);
  Values failing;
  for (int k = 0; k * lanes < lanes_.total(); ++k) {
    const ValueId active = lanes_.effective(mask, lanes, k);
    const ValueId fails = is_uniform ? builder_.constant(ir::kBool.with_lanes(lanes), 1)
                                     : builder_.unary(Op::Not, lanes_.piece(condition, lanes, k));
    failing.push_back(active == kNone ? fails : builder_.binary(Op::And, active, fails));
  }
  if (!is_uniform || mask != kNone)
    passed.arrive_if(builder_.unary(Op::Not, lanes_.any(failing)), {}, /*rest_is_cold=*/true);
  if (stops_at_cold_code && !has_had_effects_) {
    stopped_->arrive(state_at_start_);
    passed.start();
    return;
  }
  Values shown;
  for (ValueId value : args.subspan(2)) shown.push_back(lanes_.lane_value(value, lanes_.first_lane(failing)));
  builder_.fail(function_[check].imm, shown);
  passed.start();
}

void StepWriter::add_partial(const ir::Inst& inst) {
  const ir::Type element = function_[inst.args[2]].type;
  const ir::Type type = element.with_lanes(widening_.lanes_at(element.bits()));
  const int count = ir::kPartialSumBytes / element.bytes();
  const ValueId base = lanes_.scalar(inst.args[0]);
  for (int k = 0; k * type.lanes < lanes_.total(); ++k) {
    const ValueId addend = lanes_.piece(inst.args[2], type.lanes, k);
    if (!partials.empty()) {
      ValueId& partial = partials[partials_done_ + k % (count / type.lanes)];
      partial = builder_.binary(Op::FAdd, partial, addend);
      continue;
    }
    const ValueId position = builder_.binary(Op::Add, lanes_.scalar(inst.args[1]), std::int64_t{k} * type.lanes);
    const ValueId slot = builder_.binary(Op::And, position, count - 1);
    const ValueId old = lowering_.load(type, inst.array, base, slot);
    const ValueId sum = builder_.binary(Op::FAdd, old, addend);
    const ValueId active = lanes_.effective(kNone, type.lanes, k);
    lowering_.store(inst.array, base, slot, active == kNone ? sum : builder_.select(active, sum, old));
  }
  partials_done_ += count / type.lanes;
}

}  // namespace lanewise::vplan
