#include "frontend/emit/emitter.h"

#include "dsl/syntax/quotation.h"

namespace lanewise::frontend {

ir::Type type_in_registers(dsl::Type type) {
  switch (dsl::value_type(type)) {
    case dsl::Type::Void: return ir::kVoid;
    case dsl::Type::Bool: return ir::kBool;
    case dsl::Type::F32: return ir::kF32;
    case dsl::Type::F64: return ir::kF64;
    default: return ir::integer_type(dsl::width_of(type));
  }
}

ir::Type type_in_memory(dsl::Type type) {
  const bool is_converted = type == dsl::Type::Bool || type != dsl::value_type(type);
  return is_converted ? ir::integer_type(dsl::width_of(type)) : type_in_registers(type);
}

Emitter::Emitter(LoweredKernel& kernel, const dsl::Function& source)
    : Builder(kernel.function), kernel_(kernel), info_(std::make_shared<ir::KernelInfo>()) {
  info_->name = source.name;
  info_->is_fast = source.fast;
  kernel.function.info = info_;
  kernel.failures.reserve(16);
  info_->variables.reserve(16);
}

void Emitter::require(ValueId condition, const dsl::FailureSite& site, std::initializer_list<ValueId> values) {
  const std::size_t blocks = function().blocks.size();
  check(condition, std::ssize(kernel_.failures), values);
  if (function().blocks.size() != blocks) kernel_.failures.push_back(site);
}

ValueId Emitter::call_slot(int slot, ir::Type result, std::span<const ValueId> args, std::uint8_t flags) {
  kernel_.calls_helpers = true;
  Values operands{argument(ir::kI64, slot)};
  operands.append(args);
  return call(result, operands, flags);
}

std::int32_t Emitter::source_loop(dsl::Position position, bool is_array_statement) {
  const auto next = static_cast<std::int32_t>(info_->loops.size());
  const auto [entry, is_new] = source_loops_.try_emplace({position, is_array_statement}, next);
  if (is_new) info_->loops.push_back({position.line, position.column, is_array_statement});
  return entry->second;
}

std::int32_t Emitter::add_text(std::string_view text) {
  info_->variables.push_back(dsl::on_one_line(text));
  return static_cast<std::int32_t>(info_->variables.size() - 1);
}

std::int32_t Emitter::name_of(const dsl::Symbol& symbol) {
  const auto [entry, is_new] = names_.try_emplace(&symbol);
  if (is_new) entry->second = add_text(symbol.name);
  return entry->second;
}

void Emitter::spell(ValueId value, std::string_view text) {
  ir::Inst& inst = function()[value];
  if (inst.op == ir::Op::Phi) {
    if (inst.imm < 0) inst.imm = add_text(text);
  } else if (inst.spelling < 0 && inst.op != ir::Op::Argument && !ir::has(inst.op, ir::kFloating)) {
    inst.spelling = add_text(text);
  }
}

void Emitter::charge(dsl::Position position, std::size_t work) {
  work_ += work;
  if (work_ + function().insts.size() + function().blocks.size() > kMaxLoweredSize) {
    throw LimitError(position, "this kernel is too large once its calls and array expressions are expanded");
  }
}

}  // namespace lanewise::frontend
