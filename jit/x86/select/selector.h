#pragma once

#include "ir/edge_numbers.h"
#include "ir/function.h"
#include "jit/select/flow.h"
#include "jit/x86/select/arithmetic.h"
#include "jit/x86/select/disjunctions.h"
#include "jit/x86/select/memory.h"

namespace lanewise::jit {

using ir::ValueId;

/// The machinery of `select_instructions`: select.cpp handles blocks and operands, and operations.cpp the rest.
class Selector {
 public:
  Selector(const ir::Function& function, const Target& target, Function& machine);
  void run();

 private:
  struct Selected {
    Value value = Value::none;
    std::uint8_t mask_lane_bytes = 0;
    bool is_needed = false;  // In a register: as more than a condition.
    bool is_shared = false;  // By several operands.
    bool feeds_phi = false;
  };

  // select.cpp.
  void survey();
  void note_condition(ValueId condition, ir::BlockId user);
  void select_block(std::uint32_t block);
  void make_phis(std::uint32_t block);
  void pass_phi_inputs(std::uint32_t block);
  ValueId phi_input(ValueId phi, ir::BlockId from) const;
  int likely_lane_bytes(ValueId mask, int depth) const;
  Bank bank_for(Type type) const;
  Value value(ValueId id);
  Mask mask(ValueId id);
  Value make_constant(const ir::Inst& inst);
  void bind(ValueId id, Mask mask);
  bool fuses(ValueId condition, ir::BlockId user) const;
  Condition set_flags(ValueId condition, ir::BlockId user);
  Condition evaluate_into_flags(const ir::Inst& inst);
  ValueId peel_constant(ValueId id, int scale, std::int32_t& offset) const;
  Address origin(ValueId base);
  Address address(const ir::Inst& access, int lane_bytes);

  // operations.cpp.
  Type type_of(ValueId id) const { return function_[id].type; }
  void select(ValueId id);
  Value select_value(const ir::Inst& inst);
  Mask select_mask(ValueId id);
  Value select_arithmetic(const ir::Inst& inst);
  Value select_conditional_sum(const ir::Inst& inst);
  Value select_fma(const ir::Inst& inst);
  Value select_choice(const ir::Inst& inst);
  Mask condition_mask(ValueId condition, Type type, ir::BlockId user);
  Value select_bitcast(const ir::Inst& inst);
  Value select_shuffle(const ir::Inst& inst);
  Value select_lookup(const ir::Inst& inst);
  Value select_argument(const ir::Inst& inst);
  Value select_call(const ir::Inst& inst);
  void select_store(const ir::Inst& inst);
  Scattered scattered(const ir::Inst& inst, std::size_t mask_position);

  const ir::Function& function_;
  ir::EdgeNumbers edges_{function_};
  Function& machine_;
  Builder builder_;
  Disjunctions disjunctions_{builder_};
  std::vector<BlockSource> sources_;
  ir::Table<ValueId, Selected> selected_;
  ir::SmallVector<std::int64_t, 8> written_slots_;  // Of the frame.
  std::int32_t data_offset_ = -1;                   // Of the plan's data, once something takes an address in it.
  std::int64_t failure_site_ = 0;
};

}  // namespace lanewise::jit
