#include "jit/x86/emit/emit.h"

#include <optional>

#include "jit/machine/constraints.h"
#include "jit/machine/layout.h"
#include "jit/x86/emit/homes.h"
#include "jit/x86/emit/pauses.h"
#include "jit/x86/emit/stack_frame.h"

namespace lanewise::jit {
namespace {

constexpr int kLoopAlignment = 32;

class Emitter {
 public:
  Emitter(const Function& function, Assembler& assembler)
      : function_(function),
        assembler_(assembler),
        layout_(function),
        homes_(function, assembler),
        frame_(function, assembler),
        pauses_(assembler, frame_register(function)),
        labels_(function.blocks.size()) {}

  std::span<const std::uint8_t> run() {
    for (const std::uint32_t block : layout_.order) labels_[block] = assembler_.new_label();
    frame_.enter();
    for (std::size_t k = 0; k < layout_.order.size(); ++k) {
      const std::uint32_t block = layout_.order[k];
      next_block_ = k + 1 < layout_.order.size() ? layout_.order[k + 1] : kNone;
      if (layout_.blocks[block].is_aligned) assembler_.align(kLoopAlignment);
      if (k > 0) assembler_.bind(labels_[block]);
      emit_block(block);
    }
    pauses_.emit_paths();
    return assembler_.finish(homes_.data());
  }

 private:
  void emit_block(std::uint32_t id) {
    const Block& block = function_.blocks[id];
    auto move = function_.moves.begin() + layout_.blocks[id].first_move;
    for (std::uint32_t position = block.begin; position < block.end; ++position) {
      const Inst& inst = function_.insts[position];
      assembler_.set_line(inst.line);
      for (; move != function_.moves.end() && move->before == position; ++move) {
        const bool may_set_flags = move->to < kFirstVector && move->from == kAtHome;
        homes_.emit(*move, may_set_flags && flags_may_be_live(function_, position));
      }
      if (inst.opcode > Opcode::Fresh) {
        emit_plain(inst);
      } else {
        expand(inst, id);
      }
      if (inst.is_poll && function_.insts[position + 1].opcode != Opcode::Branch) pauses_.insert();
    }
  }

  Operand memory_operand(const Inst& inst) const {
    Register base = Operand::kAbsent;
    switch (inst.segment) {
      case Segment::Base: base = inst.registers[kBase]; break;
      case Segment::Stack: base = kRsp; break;
      case Segment::Frame: base = frame_register(function_); break;
    }
    Operand operand = Operand::at(base, inst.offset, inst.bytes[inst.memory]);
    if (inst.has(kIndex)) {
      operand.index = inst.registers[kIndex];
      operand.index_bytes = inst.bytes[kIndex];
      operand.scale = inst.scale;
    }
    if (inst.broadcasts) {
      operand.copies = static_cast<std::uint8_t>(operand.bytes / lane_bytes(inst.opcode));
      operand.bytes = static_cast<std::uint8_t>(lane_bytes(inst.opcode));
    }
    return operand;
  }

  void emit_plain(const Inst& inst) {
    std::array<Operand, 4> operands;
    std::size_t count = 0;
    for (const Slot slot : {kDef, kA, kB, kC}) {
      if (inst.memory == slot) {
        operands[count++] = memory_operand(inst);
      } else if (inst.has(slot)) {
        const Register reg = inst.registers[slot];
        operands[count++] = reg == kAtHome ? homes_.operand(inst.values[slot], inst.bytes[slot], inst.opcode)
                                           : Operand::of(reg, inst.bytes[slot]);
      }
    }
    if (inst.has_imm) operands[count++] = Operand::imm(inst.imm);
    Modifiers modifiers{inst.condition};
    if (inst.has(kMask)) {
      modifiers.mask = inst.registers[kMask];
      modifiers.zeroes = inst.has(kDef) && !inst.has(kTied) && bank_of(inst.registers[kDef]) == Bank::Vector &&
                         !is_among(inst.opcode, Opcode::Vpblendmb, Opcode::Vblendmpd);
    }
    assembler_.emit(inst.opcode, std::span(operands).first(count), modifiers);
  }

  void expand(const Inst& inst, std::uint32_t block) {
    switch (inst.opcode) {
      case Opcode::Jump: return emit_jump(block);
      case Opcode::Branch: return emit_branch(inst.condition, block);
      case Opcode::Return: return emit_return(inst.imm);
      case Opcode::PassArgument: return;
      case Opcode::Call:
        frame_.clear_upper_halves();
        return assembler_.emit(Opcode::CallRegister, {Operand::of(kRax, 8)});
      case Opcode::Fresh: return homes_.fill(inst.registers[kDef], inst.bytes[kDef], inst.imm != 0);
      case Opcode::SignedHighProduct:
      case Opcode::UnsignedHighProduct:
        assembler_.emit(Opcode::Mov, {Operand::of(kRax, 8), Operand::of(inst.registers[kA], 8)});
        return assembler_.emit(inst.opcode == Opcode::SignedHighProduct ? Opcode::Imul : Opcode::Mul,
                               {Operand::of(kRdx, 8), Operand::of(kRax, 8), Operand::of(inst.registers[kB], 8)});
      default: return emit_division(inst);
    }
  }

  std::uint32_t successor(std::uint32_t block, int which) const {
    return layout_.blocks[function_.blocks[block].successors[which]].target;
  }

  void emit_jump(std::uint32_t block) {
    const std::uint32_t target = successor(block, 0);
    if (target == next_block_) return;
    const bool goes_round = function_.is_header(target) ? target < block : !function_.blocks[block].cold;
    if (goes_round && layout_.blocks[target].is_repeated) return emit_block(target);
    assembler_.jump(labels_[target]);
  }

  void emit_branch(Condition condition, std::uint32_t block) {
    const Block& source = function_.blocks[block];
    if (source.end - source.begin > 1 && function_.insts[source.end - 2].is_poll) {
      return emit_poll_branch(condition, block);
    }
    std::uint32_t taken = successor(block, 0);
    std::uint32_t other = successor(block, 1);
    const auto depth = [&](std::uint32_t id) {
      const Block& target = function_.blocks[id];
      return target.cold ? -1 : target.loop == kNone ? 0 : function_.loops[target.loop].depth;
    };
    // If both need a jump, the likelier gets there in one.
    if (taken == next_block_ || (other != next_block_ && depth(other) > depth(taken))) {
      std::swap(taken, other);
      condition = !condition;
    }
    assembler_.jump_if(condition, labels_[taken]);
    if (other != next_block_) assembler_.jump(labels_[other]);
  }

  void emit_poll_branch(Condition condition, std::uint32_t block) {
    const int stopping_side = condition == Condition::Greater ? 0 : 1;
    const std::uint32_t resume = successor(block, 1 - stopping_side);
    const Label raised = pauses_.divert(labels_[successor(block, stopping_side)], labels_[resume]);
    if (resume == next_block_) return assembler_.jump_if(Condition::NotEqual, raised);
    assembler_.jump_if(Condition::Equal, labels_[resume]);
    assembler_.jump(raised);
  }

  void emit_return(std::int32_t status) {
    const Operand result = Operand::of(kRax, 4);
    if (status == 0) {
      assembler_.emit(Opcode::Xor, {result, result});
      return frame_.leave();
    }
    assembler_.emit(Opcode::Mov, {result, Operand::imm(status)});
    if (failure_exit_) return assembler_.jump(*failure_exit_);
    failure_exit_ = assembler_.new_label();
    assembler_.bind(*failure_exit_);
    frame_.leave();
  }

  /// The instruction traps on a divisor of 0, and on -1 with the most negative dividend. For those divisors the
  /// quotient is x * y, and the remainder is x & ~y.
  void emit_division(const Inst& inst) {
    const bool is_signed = inst.opcode == Opcode::SignedQuotient || inst.opcode == Opcode::SignedRemainder;
    const int bytes = inst.bytes[kA];
    const Operand low = Operand::of(kRax, bytes);
    const Operand high = Operand::of(kRdx, bytes);
    const Operand divisor = Operand::of(inst.registers[kB], bytes);
    const Label ordinary = assembler_.new_label();
    const Label done = assembler_.new_label();

    assembler_.emit(Opcode::Mov, {low, Operand::of(inst.registers[kA], bytes)});
    if (is_signed) assembler_.emit(Opcode::Lea, {high, Operand::at(inst.registers[kB], 1, 0)});
    assembler_.emit(Opcode::Cmp, {is_signed ? high : divisor, Operand::imm(is_signed ? 1 : 0)});
    assembler_.jump_if(Condition::Above, ordinary);
    if (inst.registers[kDef] == kRax) {
      assembler_.emit(Opcode::Imul, {low, divisor});
    } else {
      assembler_.emit(Opcode::Andn, {high, divisor, low});
    }
    assembler_.jump(done);
    assembler_.bind(ordinary);
    if (is_signed) {
      assembler_.emit(bytes == 8 ? Opcode::Cqo : Opcode::Cdq, {high, low});
    } else {
      assembler_.emit(Opcode::Xor, {Operand::of(kRdx, 4), Operand::of(kRdx, 4)});
    }
    assembler_.emit(is_signed ? Opcode::Idiv : Opcode::Div, {high, low, divisor});
    assembler_.bind(done);
  }

  const Function& function_;
  Assembler& assembler_;
  const Layout layout_;
  Homes homes_;
  const StackFrame frame_;
  Pauses pauses_;
  std::vector<Label> labels_;
  std::optional<Label> failure_exit_;
  std::uint32_t next_block_ = kNone;
};

}  // namespace

std::span<const std::uint8_t> emit_function(const Function& function, Assembler& assembler) {
  return Emitter(function, assembler).run();
}

}  // namespace lanewise::jit
