#include "jit/x86/select/uses.h"

#include <utility>

#include "jit/x86/select/conditions.h"

namespace lanewise::jit {

Uses::Uses(const ir::Function& function, std::span<const BlockSource> blocks) : uses_(function.insts.size()) {
  for (const BlockSource& source : blocks) {
    if (source.is_edge) continue;
    const auto note_condition = [&](ValueId condition) {
      if (!fuses(function, condition, source.block)) uses_[condition].is_needed = true;
    };
    const ir::Block& block = function[source.block];
    if (block.terminator == ir::Terminator::Branch) note_condition(block.condition);
    for (const ValueId id : function.insts_of(source.block)) {
      const ir::Inst& inst = function[id];
      ++instruction_count_;
      if (inst.op == Op::Result) written_slots_.push_back(inst.imm);
      auto args = function.args(inst);
      if (inst.op == Op::Select && is_general(inst.type)) {
        note_condition(args[0]);
        args = args.subspan(1);
      }
      for (const ValueId arg : args) {
        uses_[arg].is_shared = std::exchange(uses_[arg].is_needed, true);
        uses_[arg].feeds_phi |= inst.op == Op::Phi;
        uses_[arg].feeds_or |= inst.op == Op::Or;
      }
    }
  }
}

}  // namespace lanewise::jit
