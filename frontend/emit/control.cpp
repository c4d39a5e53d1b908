#include "frontend/emit/control.h"

namespace lanewise::frontend {

using ir::Op;

ir::BlockId Merge::block() {
  if (!is_used()) block_ = emit_.new_block();
  return block_;
}

void Merge::record(std::span<const ValueId> values) {
  if (!is_used()) return;
  for (; rows_ < emit_.function()[block_].predecessors.size(); ++rows_) incoming_.append(values);
}

void Merge::arrive(std::span<const ValueId> values) {
  if (!emit_.reachable()) return;
  emit_.jump(block());
  record(values);
}

void Merge::start(std::span<ValueId> values, std::span<const std::int32_t> names) {
  if (!is_used() || !emit_.start(block_)) return;
  for (std::size_t column = 0; column < values.size(); ++column) {
    Values inputs;
    for (std::size_t row = 0; row < rows_; ++row) inputs.push_back(incoming_[row * values.size() + column]);
    values[column] = emit_.phi(emit_.type_of(inputs[0]), inputs, names.empty() ? -1 : names[column]);
  }
}

void LoopNest::carry(ValueId initial, std::string_view name) {
  carried.push_back(initial);
  names_.push_back(emit_.add_text(name));
}

ValueId LoopNest::open(ValueId count, std::int32_t source_loop) {
  emit_.begin_loop(source_loop);
  const ValueId counter = emit_.loop_phi(emit_.i64(0));
  for (std::size_t k = 0; k < carried.size(); ++k)
    carried[k] = emit_.loop_phi(carried[k], k < names_.size() ? names_[k] : -1);
  phis_.append(carried);

  const ir::BlockId body = emit_.new_block();
  levels_.push_back({counter, emit_.new_block()});
  emit_.branch(emit_.binary(Op::SLt, counter, count), body, levels_.back().exit);
  emit_.start(body);
  return counter;
}

void LoopNest::close() {
  const Level level = levels_.back();
  levels_.pop_back();
  emit_.set_next(level.counter, emit_.binary(Op::Add, level.counter, 1));
  for (std::size_t k = carried.size(); k-- > 0; phis_.pop_back()) {
    emit_.set_next(phis_.back(), carried[k]);
    carried[k] = phis_.back();
  }
  emit_.end_loop();
  emit_.start(level.exit);
}

void LoopNest::close_all() {
  while (!levels_.empty()) close();
}

}  // namespace lanewise::frontend
