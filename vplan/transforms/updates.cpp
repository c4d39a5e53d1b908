#include "vplan/transforms/updates.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

namespace {

constexpr std::size_t kLongestUpdate = 256;

void add_conditions(const ir::Function& function, Literal literal, Update& update) {
  const ir::Inst& inst = function[literal.condition];
  const bool splits = inst.op == Op::Not || inst.op == (literal.holds ? Op::And : Op::Or);
  if (splits && update.instructions.size() < kLongestUpdate) {
    update.instructions.push_back(literal.condition);
    for (ValueId arg : function.args(inst))
      add_conditions(function, {arg, literal.holds != (inst.op == Op::Not)}, update);
  } else if (!update.conditions.contains(literal)) {
    update.conditions.push_back(literal);
  }
}

/// Which operand of a binary instruction is not the phi, if one is.
ValueId other_operand(const ir::Inst& inst, ValueId phi) {
  return inst.args[0] == phi ? inst.args[1] : inst.args[1] == phi ? inst.args[0] : ValueId::none;
}

void read_flag(const ir::Function& function, Update& update) {
  const ir::Inst& inst = function[update.value];
  const ValueId condition = other_operand(inst, update.phi);
  if ((inst.op != Op::Or && inst.op != Op::And) || condition == ValueId::none) return;
  update.instructions.push_back(update.value);
  update.value = ValueId::none;
  update.flag = inst.op == Op::Or;
  add_conditions(function, {condition, update.flag}, update);
}

void read_extremum(const ir::Function& function, Update& update) {
  const ir::Inst& inst = function[update.value];
  const bool is_float = inst.op == Op::FMin || inst.op == Op::FMax;
  const bool is_signed = inst.op == Op::SMin || inst.op == Op::SMax;
  if (!is_float && !is_signed && inst.op != Op::UMin && inst.op != Op::UMax) return;
  const ValueId challenger = other_operand(inst, update.phi);
  if (challenger == ValueId::none) return;
  update.instructions.push_back(update.value);
  update.value = challenger;
  // Ties and NaN go to the first operand.
  const bool challenger_is_first = is_float && inst.args[0] == challenger;
  const Op beats = challenger_is_first ? Op::FLe : is_float ? Op::FLt : is_signed ? Op::SLt : Op::ULt;
  const bool keeps_smaller = inst.op == Op::FMin || inst.op == Op::SMin || inst.op == Op::UMin;
  update.challenge = {update.phi, challenger, {.beats = beats, .keeps_smaller = keeps_smaller}, challenger_is_first};
}

}  // namespace

Update read_update(const ir::Function& function, ValueId phi) {
  Update update{phi, function[phi].args[1]};
  while (function[update.value].op == Op::Select) {
    const ir::Inst& select = function[update.value];
    if (select.args[1] != phi && select.args[2] != phi) break;
    const bool holds = select.args[2] == phi;
    update.instructions.push_back(update.value);
    add_conditions(function, {select.args[0], holds}, update);
    update.value = select.args[holds ? 1 : 2];
  }
  if (function[phi].type.is_bool()) {
    read_flag(function, update);
  } else {
    read_extremum(function, update);
  }
  return update;
}

std::optional<Challenge> read_challenge(const ir::Function& function, Literal literal, ValueId leader,
                                        ValueId challenger) {
  const ir::Inst& test = function[literal.condition];
  if (!ir::is_comparison(test.op) || ir::has(test.op, ir::kCommutes)) return std::nullopt;
  if (other_operand(test, leader) != challenger) return std::nullopt;
  const bool is_smaller = test.args[0] == challenger;
  const Contest contest{.beats = literal.holds ? test.op : with_other_tie(test.op),
                        .keeps_smaller = is_smaller == literal.holds};
  return Challenge{leader, challenger, contest, !literal.holds && function[leader].type.is_float()};
}

void extract_challenge(const ir::Function& function, Update& update, ValueId leader, ValueId challenger) {
  if (update.challenge || challenger == ValueId::none) return;
  for (const Literal literal : update.conditions) {
    update.challenge = read_challenge(function, literal, leader, challenger);
    if (!update.challenge) continue;
    update.instructions.push_back(literal.condition);
    update.conditions.erase_if([&](const Literal& other) { return other == literal; });
    return;
  }
}

Op with_other_tie(Op op) {
  if (op == Op::FLt || op == Op::FLe) return op == Op::FLt ? Op::FLe : Op::FLt;
  if (op == Op::SLt || op == Op::SLe) return op == Op::SLt ? Op::SLe : Op::SLt;
  return op == Op::ULt ? Op::ULe : Op::ULt;
}

Op extremum_of(const Contest& contest) {
  const Op beats = is_strict(contest.beats) ? contest.beats : with_other_tie(contest.beats);
  if (beats == Op::FLt) return contest.keeps_smaller ? Op::FMin : Op::FMax;
  if (beats == Op::SLt) return contest.keeps_smaller ? Op::SMin : Op::SMax;
  return contest.keeps_smaller ? Op::UMin : Op::UMax;
}

}  // namespace lanewise::vplan
