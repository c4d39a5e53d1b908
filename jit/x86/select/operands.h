#pragma once

#include "ir/function.h"
#include "jit/x86/select/arithmetic.h"
#include "jit/x86/select/uses.h"

namespace lanewise::jit {

/// The machine value that stands for each value of the plan. Constants get theirs on first use.
class Operands {
 public:
  Operands(const ir::Function& function, const Uses& uses, Builder& builder)
      : function(function), uses(uses), builder(builder), selected_(function.insts.size()) {}

  Type type_of(ValueId id) const { return function[id].type; }
  Bank bank_for(Type type) const;

  Value value(ValueId id);
  Mask mask(ValueId id);
  void bind(ValueId id, Value value) { selected_[id].value = value; }
  void bind(ValueId id, Mask mask);

  const ir::Function& function;
  const Uses& uses;
  Builder& builder;

 private:
  struct Selected {
    Value value = Value::none;
    std::uint8_t mask_lane_bytes = 0;
  };

  Value make_constant(const ir::Inst& inst);

  ir::Table<ValueId, Selected> selected_;
  std::int32_t data_offset_ = -1;  // Of the plan's data, once something takes an address in it.
};

}  // namespace lanewise::jit
