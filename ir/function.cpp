#include "ir/function.h"

#include <stdexcept>

namespace lanewise::ir {

void Function::set_args(Inst& inst, std::span<const ValueId> values) {
  if (values.size() > UINT16_MAX) throw std::length_error("more than 65535 paths meet at one point of the kernel");
  inst.arg_count = static_cast<std::uint16_t>(values.size());
  if (values.size() <= Inst::kInlineArgs) {
    for (std::size_t k = 0; k < Inst::kInlineArgs; ++k) inst.args[k] = k < values.size() ? values[k] : ValueId::none;
    return;
  }
  const Values copy(values);  // They may lie in long_args, which is about to grow.
  inst.args[0] = static_cast<ValueId>(long_args.size());
  long_args.insert(long_args.end(), copy.begin(), copy.end());
}

std::int64_t Function::add_data(std::span<const std::uint8_t> bytes, std::size_t alignment) {
  const std::size_t offset = (data.size() + alignment - 1) / alignment * alignment;
  data.resize(offset);
  data.insert(data.end(), bytes.begin(), bytes.end());
  return static_cast<std::int64_t>(offset);
}

ValueId Function::insert_after(BlockId block, ValueId previous, const Inst& inst) {
  const ValueId value = insts.add(inst);
  ValueId& link = previous == ValueId::none ? blocks[block].first : insts[previous].next;
  insts[value].block = block;
  insts[value].next = link;
  link = value;
  if (blocks[block].last == previous) blocks[block].last = value;
  return value;
}

Values phis_of(const Function& function, BlockId block) {
  Values phis;
  for (ValueId value : function.insts_of(block)) {
    if (function[value].op != Op::Phi) break;
    phis.push_back(value);
  }
  return phis;
}

namespace {

Table<ValueId, std::uint8_t> find_live_values(const Function& function) {
  Table<ValueId, std::uint8_t> live(function.insts.size());
  std::vector<ValueId> pending;
  pending.reserve(64);
  const auto mark = [&](ValueId value) {
    if (live[value]) return;
    live[value] = 1;
    pending.push_back(value);
  };
  for (BlockId block : function.order) {
    if (function[block].terminator == Terminator::Branch) mark(function[block].condition);
    for (ValueId value : function.insts_of(block)) {
      if (has(function[value].op, kEffect)) mark(value);
    }
  }
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    for (ValueId arg : function.args(value)) mark(arg);
  }
  return live;
}

}  // namespace

bool are_opposite(const Function& function, ValueId a, ValueId b) {
  const Inst& first = function[a];
  const Inst& second = function[b];
  if ((first.op == Op::Not && first.args[0] == b) || (second.op == Op::Not && second.args[0] == a)) return true;
  return are_opposite(first.op, first.args, second.op, second.args);
}

void remove_dead_code(Function& function) {
  const auto live = find_live_values(function);
  for (BlockId id : function.order) {
    Block& block = function[id];
    ValueId* link = &block.first;
    block.last = ValueId::none;
    for (ValueId value = block.first; value != ValueId::none; value = function[value].next) {
      if (!live[value]) continue;
      *link = value;
      link = &function[value].next;
      block.last = value;
    }
    *link = ValueId::none;
  }
}

}  // namespace lanewise::ir
