#include "frontend/emit/range_counter.h"

#include <bit>

namespace lanewise::frontend {
namespace {

using ir::Op;

constexpr int kAnyMagnitude = 64;

/// A number of bits that holds the absolute value of an I64, judged from the few operations nearest to it.
int magnitude(const ir::Function& function, ValueId value, int depth = 5) {
  const ir::Inst& inst = function[value];
  if (inst.op == Op::Const) return std::bit_width(static_cast<std::uint64_t>(inst.imm < 0 ? ~inst.imm : inst.imm)) + 1;
  if (inst.op == Op::Argument && (inst.flags & ir::kExtent) != 0) return std::bit_width<std::uint64_t>(ir::kMaxExtent);
  if (ir::is_extension(inst.op)) return function[inst.args[0]].type.bits();
  if (depth == 0) return kAnyMagnitude;

  const auto operand = [&](int k) { return magnitude(function, inst.args[k], depth - 1); };
  switch (inst.op) {
    case Op::Add:
    case Op::Sub: return std::max(operand(0), operand(1)) + 1;
    case Op::Mul: return operand(0) + operand(1);
    case Op::SMin:
    case Op::SMax: return std::max(operand(0), operand(1));
    case Op::SDiv:
    case Op::SRem:
    case Op::AShr: return operand(0);
    default: return kAnyMagnitude;
  }
}

/// Whether a counter that is short of `stop` can always take one more step.
bool cannot_wrap(const Emitter& emit, ValueId stop, ValueId step) {
  constexpr int kSafeMagnitude = 61;
  const std::optional<std::int64_t> constant = emit.known(step);
  if (constant == 1 || constant == -1) return true;
  return constant && std::max(magnitude(emit.function(), stop), magnitude(emit.function(), step)) <= kSafeMagnitude;
}

/// The length of Python's `range(start, stop, step)`, as an unsigned number.
ValueId range_length(Emitter& emit, ValueId start, ValueId stop, ValueId step) {
  const ValueId backwards = emit.binary(Op::SLt, step, 0);
  const ValueId low = emit.select(backwards, stop, start);
  const ValueId high = emit.select(backwards, start, stop);
  const ValueId last_offset = emit.binary(Op::Sub, emit.binary(Op::Sub, high, low), 1);
  const ValueId length = emit.binary(Op::Add, emit.binary(Op::UDiv, last_offset, emit.unary(Op::Abs, step)), 1);
  const ValueId has_elements = emit.binary(Op::SLt, low, high);
  return emit.select(has_elements, length, emit.i64(0));
}

}  // namespace

RangeCounter::RangeCounter(Emitter& emit, ValueId start, ValueId stop, ValueId step)
    : emit_(emit), start_(start), stop_(stop), step_(step) {
  if (cannot_wrap(emit, stop, step)) return;
  length_ = range_length(emit, start, stop, step);
  emit.spell(length_, "the length of the range");
}

void RangeCounter::begin(std::int32_t name) {
  phi_ = length_ == ValueId::none ? emit_.loop_phi(start_, name) : emit_.loop_phi(emit_.i64(0));
}

ValueId RangeCounter::continues() {
  if (length_ != ValueId::none) return emit_.binary(Op::ULt, phi_, length_);
  return emit_.known(step_) > 0 ? emit_.binary(Op::SLt, phi_, stop_) : emit_.binary(Op::SLt, stop_, phi_);
}

ValueId RangeCounter::value() {
  return length_ == ValueId::none ? phi_ : emit_.binary(Op::Add, start_, emit_.binary(Op::Mul, phi_, step_));
}

void RangeCounter::advance() {
  emit_.set_next(phi_, emit_.binary(Op::Add, phi_, length_ == ValueId::none ? step_ : emit_.i64(1)));
}

}  // namespace lanewise::frontend
