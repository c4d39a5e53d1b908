#include "vplan/recipes/passes.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

bool is_linear(Op op) { return op == Op::FAdd || op == Op::FSub || op == Op::FMul || op == Op::Fma; }

bool match_counter(const Recipes& recipes, const ir::Values& cycle, Carried& carried) {
  const ir::Inst& next = recipes[carried.next];
  if (cycle.size() != 2 || next.op != Op::Add) return false;
  const ir::Inst& step = recipes[next.args[next.args[0] == carried.phi ? 1 : 0]];
  if (step.op != Op::ZExt || !recipes[step.args[0]].type.is_bool()) return false;
  carried.kind = Carried::Kind::Counter;
  carried.value = step.args[0];
  return true;
}

}  // namespace

bool match_scan(Recipes& recipes, const ir::Values& cycle, bool& needs_fast) {
  constexpr std::size_t kLongestCycle = 24;
  const auto found = std::ranges::find(recipes.carried, cycle[0], &Carried::phi);
  if (found == recipes.carried.end() || cycle.size() > kLongestCycle) return false;
  if (match_counter(recipes, cycle, *found)) return true;

  Op op = Op::Select;
  bool resets = false;
  bool is_strict = false;
  for (ValueId link : std::span(cycle).subspan(1)) {
    const ir::Inst& inst = recipes[link];
    const auto in_cycle = [&](ValueId arg) { return cycle.contains(arg); };
    if (inst.op == Op::Select) {
      if (in_cycle(inst.args[0])) return false;
      resets |= !in_cycle(inst.args[1]) || !in_cycle(inst.args[2]);
      continue;
    }
    if (std::ranges::count_if(recipes.body.function.args(inst), in_cycle) != 1) return false;
    Op folds = inst.op;
    if (is_linear(inst.op)) {
      is_strict |= (inst.flags & ir::kFast) == 0;
      if (inst.op == Op::FSub) folds = in_cycle(inst.args[0]) ? Op::FAdd : Op::Fma;
      if (is_linear(op) && op != folds) op = folds = Op::Fma;
    } else if (inst.op == Op::Sub || inst.op == Op::FMin || inst.op == Op::FMax) {
      if (!in_cycle(inst.args[0])) return false;
      if (inst.op == Op::Sub) folds = Op::Add;
    } else if (!ir::has(inst.op, ir::kAssociates)) {
      return false;
    }
    if (op != Op::Select && op != folds) return false;
    op = folds;
  }
  if (op == Op::Fma && resets) return false;
  needs_fast = is_strict;
  if (is_strict) return false;
  found->kind = Carried::Kind::Scan;
  found->op = op;
  return true;
}

}  // namespace lanewise::vplan
