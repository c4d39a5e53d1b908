#include "vplan/cost/bill.h"

#include "vplan/execute/step.h"

namespace lanewise::vplan {

using ir::Op;

void Bill::open(RecipeId id) {
  recipe_ = id;
  work = {};
  latency = carried_cycles = branches = code_size = 0;
}

void Bill::list(Op op, int count) {
  if (listed != nullptr && count > 0) listed->push_back({recipe_, op, count});
}

float Bill::emit(const Operation& operation, int count, float repeats) {
  if (count == 0) return 0;
  list(operation.op, count);
  const Cost cost = prices.cost(operation);
  const float before = work.instructions;
  work.add(operation.op, cost, static_cast<float>(count) * repeats);
  if (repeats > 0) code_size += (work.instructions - before) / repeats;
  return cost.latency;
}

float Bill::emit(Op op, const Sequence& sequence, int count, float repeats) {
  list(op, count);
  work.add(sequence.work, static_cast<float>(count) * repeats);
  code_size += sequence.work.instructions * static_cast<float>(count);
  return sequence.latency;
}

float Bill::unlisted(const Operation& operation, float count) {
  const Cost cost = prices.cost(operation);
  work.add(operation.op, cost, count);
  return cost.latency;
}

void Bill::branch(float misprediction_rate) {
  branches += 1;
  work.stalls += misprediction_rate * target.pipeline.misprediction;
}

bool Bill::active(RecipeId mask, int piece_lanes) {
  if (!is_masked || (mask != RecipeId::none && excludes_idle_lanes(plan, mask))) return mask != RecipeId::none;
  const int pieces = lanes / piece_lanes;
  const auto add = [&](Op op) { unlisted({op, mask_type(piece_lanes)}, static_cast<float>(pieces)); };
  if ((tail_mask_lengths & piece_lanes) == 0) add(Op::LanesBelow);
  tail_mask_lengths |= piece_lanes;
  if (mask != RecipeId::none) add(Op::And);
  return true;
}

}  // namespace lanewise::vplan
