#include "jit/x86/select/select.h"

#include "ir/frame.h"
#include "jit/x86/select/masks.h"
#include "jit/x86/select/scalars.h"
#include "jit/x86/select/selector.h"

namespace lanewise::jit {
namespace {

bool sets_flags(const ir::Inst& inst) {
  return inst.type == ir::kBool && (ir::is_comparison(inst.op) || inst.op == Op::Any || inst.op == Op::Stopped);
}

}  // namespace

Function select_instructions(const ir::Function& function, const Target& target) {
  Function machine;
  Selector(function, target, machine).run();
  return machine;
}

Selector::Selector(const ir::Function& function, const Target& target, Function& machine)
    : function_(function),
      machine_(machine),
      builder_(machine, target),
      sources_(build_flow(function, machine)),
      selected_(function.insts.size()) {
  machine.registers = (registers_of(Bank::General) & ~only(kRsp)) | (registers_of(Bank::Vector) & ~kHighVectors);
  if (target.is_avx512())
    machine.registers |= kHighVectors | (registers_of(Bank::Mask) & ~only(kFirstMask));  // k0 cannot mask.
}

void Selector::run() {
  survey();
  for (std::uint32_t block = 0; block < sources_.size(); ++block) select_block(block);
}

void Selector::survey() {
  std::size_t count = 0;
  for (const BlockSource& source : sources_) {
    if (source.is_edge) continue;
    const ir::Block& block = function_[source.block];
    if (block.terminator == ir::Terminator::Branch) note_condition(block.condition, source.block);
    for (const ValueId id : function_.insts_of(source.block)) {
      const ir::Inst& inst = function_[id];
      ++count;
      if (inst.op == Op::Result) written_slots_.push_back(inst.imm);
      auto args = function_.args(inst);
      if (inst.op == Op::Select && is_general(inst.type)) {
        note_condition(args[0], source.block);
        args = args.subspan(1);
      }
      for (const ValueId arg : args) {
        selected_[arg].is_shared = std::exchange(selected_[arg].is_needed, true);
        selected_[arg].feeds_phi |= inst.op == Op::Phi;
      }
    }
  }
  machine_.insts.reserve(count + count / 2 + 2 * sources_.size());
  machine_.values.reserve(2 * count);
}

void Selector::note_condition(ValueId condition, ir::BlockId user) {
  if (!fuses(condition, user)) selected_[condition].is_needed = true;
}

/// Whether to set the flags afresh where a condition is used, rather than keep it in a register.
bool Selector::fuses(ValueId condition, ir::BlockId user) const {
  const ir::Inst& inst = function_[condition];
  if (!sets_flags(inst)) return false;
  if (inst.block == user) return true;
  if (ir::info(inst.op).signature != ir::Signature::IntCompare) return false;
  const bool has_one_variable = function_.constant(inst.args[0]) || function_.constant(inst.args[1]);
  return has_one_variable || function_[inst.block].loop_depth >= function_[user].loop_depth;
}

Condition Selector::set_flags(ValueId condition, ir::BlockId user) {
  const ir::Inst& inst = function_[condition];
  if (fuses(condition, user)) return evaluate_into_flags(inst);
  if (inst.op == Op::Not && inst.block == user) {
    return !(fuses(inst.args[0], user) ? evaluate_into_flags(function_[inst.args[0]]) : set_flags(inst.args[0], user));
  }
  const Value truth = value(condition);
  return test_bits(builder_, ir::kI32, truth, truth);
}

Condition Selector::evaluate_into_flags(const ir::Inst& inst) {
  if (inst.op == Op::Any) return test_any(builder_, mask(inst.args[0]));
  if (inst.op == Op::Stopped) {
    const Value flag = builder_.homed(Bank::General, 8, Home::Argument, ir::frame::kStopFlag);
    Inst poll = Inst(Opcode::Cmp).at(kA, {.base = flag}, 4).with_imm(0);
    poll.is_poll = true;
    builder_.emit(poll);
    return Condition::Greater;
  }
  const ir::Inst& left = function_[inst.args[0]];
  const bool asks_if_zero = (inst.op == Op::Eq || inst.op == Op::Ne) && function_.constant(inst.args[1]) == 0;
  if (asks_if_zero && left.op == Op::And && left.block == inst.block) {
    const Value x = value(left.args[0]);
    const Condition some_bit = test_bits(builder_, left.type, x, value(left.args[1]));
    return inst.op == Op::Ne ? some_bit : !some_bit;
  }
  const Value x = value(inst.args[0]);
  return compare_scalars(builder_, inst.op, left.type, x, value(inst.args[1]));
}

void Selector::select_block(std::uint32_t id) {
  const BlockSource source = sources_[id];
  const ir::Block& original = function_[source.block];
  Block& block = machine_.blocks[id];
  builder_.start_block(id);
  for (ValueId value_id = source.is_edge ? ValueId::none : original.first; value_id != ValueId::none;) {
    const ir::Inst& inst = function_[value_id];
    if (inst.op != Op::Phi) {
      builder_.set_line(inst.line);
      if (selected_[value_id].is_needed || !sets_flags(inst)) select(value_id);
    } else if (block.predecessors.size() == 1) {
      const ValueId input = phi_input(value_id, sources_[block.predecessors[0]].block);
      bind(value_id, mask(input));
    }
    value_id = inst.next;
  }

  if (block.successors.size() == 2) {
    builder_.set_line(function_[original.condition].line);
    builder_.emit(Inst(Opcode::Branch).when(set_flags(original.condition, source.block)));
  } else if (block.successors.size() == 1) {
    pass_phi_inputs(id);
    builder_.emit(Inst(Opcode::Jump));
  } else {
    builder_.emit(Inst(Opcode::Return).with_imm(original.terminator == ir::Terminator::Fail ? failure_site_ + 1 : 0));
  }
  block.end = static_cast<std::uint32_t>(machine_.insts.size());
}

ValueId Selector::phi_input(ValueId phi, ir::BlockId from) const {
  const auto& predecessors = function_[function_[phi].block].predecessors;
  return function_.args(phi)[std::ranges::find(predecessors, from) - predecessors.begin()];
}

void Selector::pass_phi_inputs(std::uint32_t id) {
  const Block& block = machine_.blocks[id];
  const Block& target = machine_.blocks[block.successors[0]];
  const ir::BlockId target_source = sources_[block.successors[0]].block;
  const ValueId first = function_[target_source].first;
  if (target.predecessors.size() < 2 || first == ValueId::none || function_[first].op != Op::Phi) return;
  if (target.phi_count == 0) make_phis(block.successors[0]);

  const std::size_t original_edge = edges_.of(sources_[id].block, target_source);
  ValueId phi = first;
  for (const Phi& made : machine_.phis_of(target)) {
    const ValueId input = function_.args(phi)[original_edge];
    const Value passed = type_of(phi).is_mask()
                             ? with_lane_bytes(builder_, mask(input), selected_[phi].mask_lane_bytes).value
                             : value(input);
    machine_.phi_inputs[made.first_input + block.edge] = passed;
    ++machine_.values[passed].uses;
    phi = function_[phi].next;
  }
}

void Selector::make_phis(std::uint32_t id) {
  Block& block = machine_.blocks[id];
  block.first_phi = static_cast<std::uint32_t>(machine_.phis.size());
  for (const ValueId phi : function_.insts_of(sources_[id].block)) {
    if (function_[phi].op != Op::Phi) break;
    const Type type = type_of(phi);
    int lane_bytes = type.lane_bytes();
    if (type.is_mask() && !builder_.is_avx512()) {
      constexpr int kSearchDepth = 4;
      lane_bytes = likely_lane_bytes(phi, kSearchDepth);
      if (lane_bytes == 0) lane_bytes = natural_lane_bytes(type.lanes);
    }
    const Value made = builder_.new_value(bank_for(type), type.lanes * lane_bytes);
    machine_.values[made].block = id;
    bind(phi, {made, type.lanes, lane_bytes});
    machine_.phis.push_back({made, static_cast<std::uint32_t>(machine_.phi_inputs.size())});
    machine_.phi_inputs.resize(machine_.phi_inputs.size() + block.predecessors.size());
    ++block.phi_count;
  }
}

/// The width of the comparisons that `mask` will be made from, or 0.
int Selector::likely_lane_bytes(ValueId mask, int depth) const {
  const ir::Inst& inst = function_[mask];
  if (ir::is_comparison(inst.op)) return type_of(inst.args[0]).lane_bytes();
  if (inst.op == Op::MaskJoin) return 0;
  int widest = 0;
  for (const ValueId arg : function_.args(inst)) {
    if (depth > 0 && type_of(arg).is_mask()) widest = std::max(widest, likely_lane_bytes(arg, depth - 1));
  }
  return widest;
}

Bank Selector::bank_for(Type type) const {
  if (is_general(type)) return Bank::General;
  return type.is_mask() && builder_.is_avx512() ? Bank::Mask : Bank::Vector;
}

Value Selector::value(ValueId id) {
  Selected& selected = selected_[id];
  if (selected.value != Value::none) return selected.value;
  const ir::Inst& inst = function_[id];
  if (inst.type.is_mask() && !builder_.is_avx512()) selected.mask_lane_bytes = natural_lane_bytes(inst.type.lanes);
  return selected.value = make_constant(inst);
}

Mask Selector::mask(ValueId id) {
  const Value lanes = value(id);
  return {lanes, type_of(id).lanes, selected_[id].mask_lane_bytes};
}

void Selector::bind(ValueId id, Mask mask) {
  selected_[id].value = mask.value;
  selected_[id].mask_lane_bytes = static_cast<std::uint8_t>(mask.lane_bytes);
}

Value Selector::make_constant(const ir::Inst& inst) {
  switch (inst.op) {
    case Op::Const:
      if (inst.type.is_mask()) return constant_mask(builder_, inst.type.lanes, inst.imm != 0).value;
      return Arithmetic(builder_, inst.type).constant(inst.imm);
    case Op::ConstVector:
      return builder_.bytes_constant(std::span(function_.data).subspan(inst.imm, inst.type.bytes()));
    case Op::DataAddress:
      if (data_offset_ < 0) data_offset_ = builder_.add_data(function_.data, 64);
      return builder_.homed(Bank::General, 8, Home::DataAddress, data_offset_ + inst.imm);
    default:
      // Logic on Bools counts on each being 0 or 1, even one whose value does not matter.
      if (inst.type == ir::kBool) return Arithmetic(builder_, inst.type).constant(0);
      return builder_.homed(bank_for(inst.type), 8, Home::Poison, 0);
  }
}

/// Moves constants that are added to `id` into `offset`, and gives the rest: none if nothing is left.
ValueId Selector::peel_constant(ValueId id, int scale, std::int32_t& offset) const {
  constexpr std::int64_t kLargest = 1 << 26;  // Leaves room for a place on the stack to be added.
  const auto absorbs = [&](ValueId term) {
    const auto known = function_.constant(term);
    if (!known || *known <= -kLargest || *known >= kLargest || std::abs(offset) >= kLargest) return false;
    offset += static_cast<std::int32_t>(*known * scale);
    return true;
  };
  // Looking through the step of an induction would keep its old value alive beside the new.
  while (function_[id].op == Op::Add && !selected_[id].feeds_phi && absorbs(function_[id].args[1])) {
    id = function_[id].args[0];
  }
  return absorbs(id) ? ValueId::none : id;
}

Address Selector::origin(ValueId base) {
  Address address;
  const ValueId rest = function_.constant(base) ? base : peel_constant(base, 1, address.offset);
  address.base = rest == ValueId::none ? builder_.number(0) : value(rest);
  if (const ValueInfo& info = machine_.values[address.base]; info.home == Home::StackAddress) {
    return {.segment = Segment::Stack, .offset = address.offset + static_cast<std::int32_t>(info.bits)};
  }
  return address;
}

Address Selector::address(const ir::Inst& access, int lane_bytes) {
  Address address = origin(access.args[0]);
  address.scale = lane_bytes;
  ValueId index = peel_constant(access.args[1], lane_bytes, address.offset);
  if (index == ValueId::none) return address;
  const ir::Inst& inst = function_[index];
  if (inst.op == Op::Shl || inst.op == Op::Mul) {
    const std::int64_t amount = function_.constant(inst.args[1]).value_or(0);
    const std::int64_t factor = inst.op == Op::Mul ? amount : amount >= 1 && amount <= 3 ? 1 << amount : 0;
    if ((factor == 2 || factor == 4 || factor == 8) && factor * lane_bytes <= 8) {
      address.scale *= static_cast<int>(factor);
      index = peel_constant(inst.args[0], address.scale, address.offset);
    }
  }
  if (index != ValueId::none) address.index = value(index);
  return address;
}

}  // namespace lanewise::jit
