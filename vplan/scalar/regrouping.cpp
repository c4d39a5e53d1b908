#include "vplan/scalar/regrouping.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

Op without_sign(Op op) { return op == Op::Sub ? Op::Add : op == Op::FSub ? Op::FAdd : op; }

bool may_regroup(const ir::Inst& inst) {
  const Op op = without_sign(inst.op);
  if (op == Op::FAdd || op == Op::FMul) return (inst.flags & ir::kFast) != 0;
  return ir::has(op, ir::kAssociates);
}

}  // namespace

std::vector<Regrouped> find_runs(const ir::Function& function, std::span<const ValueId> late) {
  const auto is_late = [&](ValueId value) { return std::ranges::count(late, value) != 0; };
  ir::Values awaited{function[late[0]].args[1]};  // What the next iteration waits for.
  for (auto value = late.rbegin(); value + 1 != late.rend(); ++value) {
    if (awaited.contains(*value)) awaited.append(function.args(*value));
  }

  std::vector<Regrouped> runs;
  bool shortens = false;
  for (ValueId value : late) {
    const ir::Inst& inst = function[value];
    if (!may_regroup(inst) || !awaited.contains(value) || is_late(inst.args[0]) == is_late(inst.args[1])) continue;
    Regrouped member{.value = value, .late_side = is_late(inst.args[0]) ? 0 : 1};
    const auto inner = std::ranges::find(runs, inst.args[member.late_side], &Regrouped::value);
    if (inner != runs.end() && without_sign(function[inner->value].op) == without_sign(inst.op)) {
      member.inner = static_cast<int>(inner - runs.begin());
      shortens = true;
    }
    runs.push_back(member);
  }
  if (!shortens) runs.clear();
  return runs;
}

RunWriter::Term RunWriter::combine(Emitter& out, ir::Inst like, Term a, Term b) {
  like.op = without_sign(like.op);
  if (a.is_negated != b.is_negated) {
    like.op = like.op == Op::Add ? Op::Sub : Op::FSub;
    if (a.is_negated) std::swap(a, b);
  }
  like.args[0] = a.value;
  like.args[1] = b.value;
  return {out.emit(like), a.is_negated};
}

ValueId RunWriter::write(Emitter& out, std::span<const Regrouped> runs, std::size_t place, const ir::Inst& inst) {
  const Regrouped& member = runs[place];
  const auto operand = [&](int side) { return Term{inst.args[side], side == 1 && without_sign(inst.op) != inst.op}; };
  Halves halves{.early = operand(1 - member.late_side), .late = operand(member.late_side)};
  if (member.inner >= 0) {
    Halves inner = halves_[member.inner];
    inner.early.is_negated ^= halves.late.is_negated;
    inner.late.is_negated ^= halves.late.is_negated;
    halves = {.early = combine(out, inst, inner.early, halves.early), .late = inner.late};
  }
  halves_.resize(runs.size());
  halves_[place] = halves;
  // The run's leftmost term is not negated, so neither is the whole.
  return combine(out, inst, halves.early, halves.late).value;
}

}  // namespace lanewise::vplan
