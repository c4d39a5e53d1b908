#include "jit/x86/select/select.h"

#include "ir/edge_numbers.h"
#include "ir/time_limit.h"
#include "jit/x86/select/conditions.h"
#include "jit/x86/select/masks.h"
#include "jit/x86/select/operations.h"

namespace lanewise::jit {
namespace {

RegisterSet registers_for(const Target& target) {
  const RegisterSet registers = (registers_of(Bank::General) & ~only(kRsp)) | registers_of(Bank::Vector);
  if (!target.is_avx512()) return registers & ~kHighVectors;
  return registers | (registers_of(Bank::Mask) & ~only(kFirstMask));  // k0 cannot mask.
}

/// Walks the blocks, and translates their phis and terminators.
class BlockSelector {
 public:
  BlockSelector(const ir::Function& function, const Target& target, Function& machine)
      : function_(function), machine_(machine), builder_(machine, target), sources_(build_flow(function, machine)) {}

  void run() {
    const std::size_t count = uses_.instruction_count();
    machine_.insts.reserve(count + count / 2 + 2 * sources_.size());
    machine_.values.reserve(2 * count);
    for (std::uint32_t block = 0; block < sources_.size(); ++block) select_block(block);
  }

 private:
  void select_block(std::uint32_t id) {
    ir::TimeLimit::poll();
    const BlockSource source = sources_[id];
    const ir::Block& original = function_[source.block];
    Block& block = machine_.blocks[id];
    builder_.start_block(id);
    for (ValueId value_id = source.is_edge ? ValueId::none : original.first; value_id != ValueId::none;) {
      const ir::Inst& inst = function_[value_id];
      if (inst.op != Op::Phi) {
        builder_.set_line(inst.line);
        if (uses_[value_id].is_needed || !sets_flags(inst)) operations_.select(value_id);
      } else if (block.predecessors.size() == 1) {
        const ValueId input = phi_input(value_id, sources_[block.predecessors[0]].block);
        operands_.bind(value_id, operands_.mask(input));
      }
      value_id = inst.next;
    }

    if (block.successors.size() == 2) {
      builder_.set_line(function_[original.condition].line);
      builder_.emit(Inst(Opcode::Branch).when(set_flags(operands_, original.condition, source.block)));
    } else if (block.successors.size() == 1) {
      pass_phi_inputs(id);
      builder_.emit(Inst(Opcode::Jump));
    } else {
      builder_.emit(Inst(Opcode::Return)
                        .with_imm(original.terminator == ir::Terminator::Fail ? function_[original.last].imm + 1 : 0));
    }
    block.end = static_cast<std::uint32_t>(machine_.insts.size());
  }

  ValueId phi_input(ValueId phi, ir::BlockId from) const {
    const auto& predecessors = function_[function_[phi].block].predecessors;
    return function_.args(phi)[std::ranges::find(predecessors, from) - predecessors.begin()];
  }

  void pass_phi_inputs(std::uint32_t id) {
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
      const Value passed = operands_.type_of(phi).is_mask()
                               ? with_lane_bytes(builder_, operands_.mask(input), operands_.mask(phi).lane_bytes).value
                               : operands_.value(input);
      machine_.phi_inputs[made.first_input + block.edge] = passed;
      ++machine_.values[passed].uses;
      phi = function_[phi].next;
    }
  }

  void make_phis(std::uint32_t id) {
    Block& block = machine_.blocks[id];
    block.first_phi = static_cast<std::uint32_t>(machine_.phis.size());
    for (const ValueId phi : function_.insts_of(sources_[id].block)) {
      if (function_[phi].op != Op::Phi) break;
      const Type type = operands_.type_of(phi);
      int lane_bytes = type.lane_bytes();
      if (type.is_mask() && !builder_.is_avx512()) {
        constexpr int kSearchDepth = 4;
        lane_bytes = likely_lane_bytes(phi, kSearchDepth);
        if (lane_bytes == 0) lane_bytes = natural_lane_bytes(type.lanes);
      }
      const Value made = builder_.new_value(operands_.bank_for(type), type.lanes * lane_bytes);
      machine_.values[made].block = id;
      operands_.bind(phi, {made, type.lanes, lane_bytes});
      machine_.phis.push_back({made, static_cast<std::uint32_t>(machine_.phi_inputs.size())});
      machine_.phi_inputs.resize(machine_.phi_inputs.size() + block.predecessors.size());
      ++block.phi_count;
    }
  }

  /// The width of the comparisons that `mask` will be made from, or 0.
  int likely_lane_bytes(ValueId mask, int depth) const {
    const ir::Inst& inst = function_[mask];
    if (ir::is_comparison(inst.op)) return operands_.type_of(inst.args[0]).lane_bytes();
    if (inst.op == Op::MaskJoin) return 0;
    int widest = 0;
    for (const ValueId arg : function_.args(inst)) {
      if (depth > 0 && operands_.type_of(arg).is_mask()) widest = std::max(widest, likely_lane_bytes(arg, depth - 1));
    }
    return widest;
  }

  const ir::Function& function_;
  Function& machine_;
  Builder builder_;
  std::vector<BlockSource> sources_;
  ir::EdgeNumbers edges_{function_};
  Uses uses_{function_, sources_};
  Operands operands_{function_, uses_, builder_};
  OperationSelector operations_{operands_};
};

}  // namespace

Function select_instructions(const ir::Function& function, const Target& target) {
  Function machine;
  machine.registers = registers_for(target);
  BlockSelector(function, target, machine).run();
  return machine;
}

}  // namespace lanewise::jit
