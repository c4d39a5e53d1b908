#pragma once

#include "jit/x86/select/disjunctions.h"
#include "jit/x86/select/memory.h"
#include "jit/x86/select/operands.h"

namespace lanewise::jit {

/// Chooses the sequence that each operation of the plan becomes.
class OperationSelector {
 public:
  explicit OperationSelector(Operands& operands)
      : operands_(operands), function_(operands.function), builder_(operands.builder), disjunctions_(builder_) {}

  /// Emits anything but a phi, and binds its result.
  void select(ValueId id);

 private:
  Type type_of(ValueId id) const { return operands_.type_of(id); }
  Value value(ValueId id) { return operands_.value(id); }
  Mask mask(ValueId id) { return operands_.mask(id); }

  Mask select_mask(ValueId id);
  Value select_value(const ir::Inst& inst);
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

  Operands& operands_;
  const ir::Function& function_;
  Builder& builder_;
  Disjunctions disjunctions_;
};

}  // namespace lanewise::jit
