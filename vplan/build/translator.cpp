#include "vplan/build/translator.h"

#include "vplan/build/merge.h"

namespace lanewise::vplan {

using ir::kNoValue;
using ir::Op;
using ir::ValueId;

namespace {

constexpr std::int64_t kLargestPrivateBytes = 1024;
constexpr std::int64_t kSmallStride = 16;
constexpr int kDeepestIndex = 4;

}  // namespace

Translator::Translator(const SourceLoop& source, Body& body, ir::Builder& builder)
    : source_(source),
      function_(source.analyses.function),
      body_(body),
      builder_(builder),
      copies_(function_.insts.size(), kNoValue),
      recent_(function_.info->arrays.size()) {}

ValueId Translator::mapped(ValueId value) {
  if (copies_[value] != kNoValue) return copies_[value];
  const ir::Inst& inst = function_[value];
  if (inst.op == Op::Const || inst.op == Op::Poison) return copies_[value] = builder_.emit(inst);
  const ValueId argument = builder_.argument(inst.type, static_cast<int>(body_.inputs.size()));
  body_.inputs.push_back(value);
  body_.ranges.push_back({argument, source_.analyses.ranges[value]});
  return copies_[value] = argument;
}

Obstacle Translator::translate(ValueId value, ValueId mask, bool is_nested) {
  ir::Inst inst = function_[value];
  ir::Values args;
  for (ValueId arg : function_.args(value)) args.push_back(mapped(arg));
  if (inst.op == Op::Call) args.push_back(mask);
  body_.function.set_args(inst, args);
  builder_.set_line(inst.line);
  builder_.set_fast((inst.flags & ir::kFast) != 0);

  switch (inst.op) {
    case Op::Call:
      if ((inst.flags & ir::kPureCall) == 0) return {Obstacle::Kind::Allocation, value};
      break;
    case Op::Scratch:
      if (inst.imm > kLargestPrivateBytes) return {Obstacle::Kind::Allocation, value};
      break;
    case Op::AddPartial:
      if (is_nested || builder_.function().constant(mask) != 1) return {Obstacle::Kind::InnerSum, value};
      break;
    case Op::ClearPartials:
    case Op::SumPartials: return {Obstacle::Kind::InnerSum, value};
    case Op::Load:
    case Op::Store: access(value, inst, mask, is_nested); return {};
    case Op::Select: copies_[value] = blend(builder_, args[0], args[1], args[2]); return {};
    case Op::SExt:
    case Op::ZExt:
    case Op::SToF: copies_[value] = conversion(value, inst); return {};
    default: break;
  }
  if (inst.op == Op::AddPartial) {
    const analysis::Shape position = source_.shapes[function_[value].args[1]];
    if (!position.affine || position.stride != 1) return {Obstacle::Kind::InnerSum, value};
    const int count = ir::kPartialSumBytes / builder_.type_of(args[2]).bytes();
    body_.checks.add(check::Phase{function_[value].args[1], count});
  }
  copies_[value] = builder_.emit(inst);
  return {};
}

ValueId Translator::conversion(ValueId value, ir::Inst inst) {
  const ValueId operand = function_[value].args[0];
  const ir::Type from = function_[operand].type;
  if (source_.shapes.assumed_not_to_wrap().contains(value)) {
    body_.checks.add(check::Fits{operand, from.bits(), inst.op == Op::SExt});
    inst.flags |= ir::kNoWrap;
  }
  // Counters are 64 bits wide but seldom need to be, and converting 32 bits is several times as quick.
  const analysis::Shape shape = source_.shapes[operand];
  if (inst.op == Op::SToF && from == ir::kI64 && shape.affine && shape.stride && -kSmallStride < *shape.stride &&
      *shape.stride < kSmallStride) {
    body_.checks.add(check::Fits{operand, ir::kI32.bits(), true});
    inst.args[0] = builder_.convert(Op::Narrow, ir::kI32, inst.args[0]);
  }
  return builder_.emit(inst);
}

void Translator::access(ValueId value, ir::Inst inst, ValueId mask, bool is_nested) {
  const ir::Inst& original = function_[value];
  const int mask_slot = inst.op == Op::Load ? 2 : 3;
  if (inst.arg_count > mask_slot) mask = builder_.binary(Op::And, mask, inst.args[mask_slot]);
  RecentElement& recent = recent_[function_.info->arrays[inst.array].storage];
  recent.move_to(inst, builder_.current());
  // A select by mask would make a uniform value vary, though branches may rely on it.
  const bool may_forward = inst.op == Op::Load && source_.shapes[value].is_varying();
  if (may_forward && recent.is_known_in(mask, builder_)) {
    copies_[value] = recent.value();
    return;
  }
  if (inst.op == Op::Store) recent.absorb_earlier_store(inst.args[2], mask, builder_);

  const bool has_fixed_base = source_.is_invariant(original.args[0]);
  const bool speculable = !is_nested && has_fixed_base && is_speculable(original.args[1]);
  const bool is_safe_in_any_lane = speculable || (is_nested && has_fixed_base && is_safe_in_inner_loop(value));
  if (inst.op == Op::Load && is_safe_in_any_lane) mask = builder_.boolean(true);
  const bool is_masked = builder_.function().constant(mask) != 1;
  inst.args[mask_slot] = is_masked ? mask : kNoValue;
  inst.arg_count = mask_slot + (is_masked ? 1 : 0);
  const bool is_steady = inst.op == Op::Load && speculable && !source_.shapes.writes(inst.array);
  if (const ValueId earlier = is_steady ? earlier_load_like(inst) : kNoValue; earlier != kNoValue) {
    copies_[value] = earlier;
    return;
  }
  inst.imm = std::ssize(body_.accesses);
  body_.accesses.push_back({value, speculable});
  const ValueId copy = builder_.emit(inst);
  if (is_steady) steady_loads_.push_back(copy);
  copies_[value] = may_forward ? recent.note_load(copy, mask, builder_) : copy;
  if (inst.op == Op::Store) recent.note_store(copy, mask, builder_);
}

/// Two arms, or two tests, may read one element, neither only after the other.
ValueId Translator::earlier_load_like(const ir::Inst& load) const {
  constexpr std::size_t kMostCompared = 16;
  for (ValueId earlier : std::span(steady_loads_).last(std::min(steady_loads_.size(), kMostCompared))) {
    const ir::Inst& other = builder_[earlier];
    if (other.args == load.args && other.type == load.type && builder_.dominates(other.block, builder_.current()))
      return earlier;
  }
  return kNoValue;
}

/// Whether all lanes name one element, which is in bounds in every iteration of a loop that they leave together.
bool Translator::is_safe_in_inner_loop(ValueId access) const {
  const analysis::Analyses& analyses = source_.analyses;
  const ValueId index = function_[access].args[1];
  ir::BlockId block = function_[access].block;
  const analysis::LoopId inner = analyses.loops.innermost(block);
  if (!source_.shapes.at(index, block).is_uniform() || source_.shapes.is_divergent(inner)) return false;
  while (!analyses.always_runs(block, inner)) block = analyses.dominators.parent(block);
  return source_.kernel.prover().in_bounds(index, block);
}

/// Whether it has its true value in every lane, whatever the masks.
bool Translator::ignores_masks(ValueId value, int depth) const {
  if (source_.shapes[value].affine) return true;
  const auto ignores = [&](ValueId operand) { return ignores_masks(operand, depth - 1); };
  return depth > 0 && ir::has(function_[value].op, ir::kLanewise) &&
         std::ranges::all_of(function_.args(value), ignores);
}

bool Translator::is_speculable(ValueId index) const {
  const analysis::Analyses& analyses = source_.analyses;
  if (function_[index].op != Op::Subscript || !ignores_masks(index, kDeepestIndex)) return false;
  // What the header's test establishes holds in every lane, if that test is made in advance.
  ir::BlockId start = analyses.loops[source_.id].header;
  const ir::Block& header = function_[start];
  if (header.terminator == ir::Terminator::Branch &&
      body_.checks.contains(check::Holds{header.condition, true, true}) &&
      analyses.loops.contains(source_.id, header.targets[0])) {
    start = header.targets[0];
  }
  for (; function_[index].op == Op::Subscript; index = function_[index].args[0]) {
    const ir::Inst& link = function_[index];
    const auto checks_link = [&](const check::Holds& check) {
      const ir::Inst& test = function_[check.condition];
      return !check.is_exit && check.outcome && test.op == Op::ULt && test.args[0] == link.args[1] &&
             test.args[1] == link.args[3];
    };
    const auto checks_word = [&](const check::WordInBounds& check) {
      return check.subscript == link.args[1] && check.extent == link.args[3];
    };
    if (!body_.checks.any_of<check::Holds>(checks_link) && !body_.checks.any_of<check::WordInBounds>(checks_word) &&
        !source_.kernel.prover().in_bounds(link.args[1], link.args[3], start)) {
      return false;
    }
  }
  return true;
}

Obstacle Translator::require(ValueId condition, ValueId mask, ir::BlockId failing) {
  for (ValueId value : function_.insts_of(failing)) {
    const ir::Inst& inst = function_[value];
    if (inst.op != Op::Fail) {
      if (!ir::has(inst.op, ir::kPure)) return {Obstacle::Kind::ExitFromInnerLoop, value};
      translate(value, mask, true);
      continue;
    }
    ir::Values args{condition, mask};
    for (ValueId arg : function_.args(inst)) args.push_back(mapped(arg));
    ir::Inst check{.op = Op::Require, .imm = inst.imm};
    body_.function.set_args(check, args);
    builder_.set_line(inst.line);
    builder_.emit(check);
  }
  return {};
}

bool Translator::excludes_idle_lanes(ValueId mask) const {
  while (builder_[mask].op == Op::And) mask = builder_[mask].args[0];
  return builder_[mask].op == Op::Active || (builder_[mask].op == Op::Phi && builder_[mask].imm == kLiveLanes);
}

ValueId Translator::active(ValueId mask) { return excludes_idle_lanes(mask) ? mask : builder_.unary(Op::Active, mask); }

ValueId Translator::any_lane(ValueId mask) { return builder_.unary(Op::AnyLane, active(mask)); }

ValueId Translator::agreed(ValueId value, ValueId mask) {
  if (builder_.type_of(value).is_bool()) return any_lane(builder_.binary(Op::And, mask, value));
  return builder_.op(Op::FirstLane, builder_.type_of(value), {value, active(mask)});
}

}  // namespace lanewise::vplan
