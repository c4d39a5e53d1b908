#include "vplan/report/words.h"

#include "ir/printer.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

constexpr int kDeepest = 3;

std::string describe(const ir::Function& function, ValueId value, int depth);

std::string describe_element(const ir::Function& function, const ir::Inst& access, int depth) {
  std::string subscripts;
  for (ValueId link = access.args[1]; function[link].op == Op::Subscript; link = function[link].args[0]) {
    subscripts.insert(0, describe(function, function[link].args[1], depth) + (subscripts.empty() ? "" : ", "));
  }
  return function.info->arrays[access.array].name + "[" + subscripts + "]";
}

std::string describe_arithmetic(const ir::Function& function, const ir::Inst& inst, const char* sign, int depth) {
  const auto operand = [&](int k) {
    const std::string text = describe(function, inst.args[k], depth);
    const Op op = function[inst.args[k]].op;
    const bool binds_tightly = inst.op != Op::Add && (inst.op != Op::Sub || k == 1);
    return binds_tightly && (op == Op::Add || op == Op::Sub) ? "(" + text + ")" : text;
  };
  const std::string right = operand(1);
  if (inst.op == Op::Add && right.starts_with('-')) return operand(0) + " - " + right.substr(1);
  return operand(0) + sign + right;
}

std::string describe(const ir::Function& function, ValueId value, int depth) {
  const ir::Inst& inst = function[value];
  const ir::KernelInfo& info = *function.info;
  if (inst.op == Op::Const) return ir::name_of(function, value);
  if (inst.op == Op::Phi && inst.imm >= 0) return info.variables[inst.imm];
  if (inst.op == Op::Argument && inst.imm < std::ssize(info.slots) && !info.slots[inst.imm].empty()) {
    return info.slots[inst.imm];
  }
  if (depth++ == kDeepest) return "...";
  switch (inst.op) {
    case Op::Load:
    case Op::Store: return describe_element(function, inst, depth);
    case Op::SExt:
    case Op::ZExt:
    case Op::Narrow: return describe(function, inst.args[0], depth - 1);
    case Op::Add: return describe_arithmetic(function, inst, " + ", depth);
    case Op::Sub: return describe_arithmetic(function, inst, " - ", depth);
    case Op::Mul: return describe_arithmetic(function, inst, " * ", depth);
    case Op::SDiv:
    case Op::UDiv: return describe_arithmetic(function, inst, " / ", depth);
    case Op::SMin: return "min(" + describe_arithmetic(function, inst, ", ", depth) + ")";
    case Op::SMax: return "max(" + describe_arithmetic(function, inst, ", ", depth) + ")";
    default: return "...";
  }
}

std::string describe(const ir::Function& function, const analysis::Polynomial& polynomial) {
  std::string text;
  const auto append = [&](std::int64_t coefficient, const std::string& factors) {
    std::string number = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    if (!factors.empty()) number = number == "1" ? factors : number + " * " + factors;
    if (coefficient < 0) text += text.empty() ? "-" : " - ";
    if (coefficient >= 0 && !text.empty()) text += " + ";
    text += number;
  };
  for (const bool negative : {false, true}) {
    for (const analysis::Term& term : polynomial.terms) {
      if ((term.coefficient < 0) != negative) continue;
      std::string factors;
      for (ValueId factor : term.factors) {
        if (factor != ValueId::none) factors += (factors.empty() ? "" : " * ") + describe(function, factor, 0);
      }
      append(term.coefficient, factors);
    }
  }
  if (polynomial.constant != 0 || text.empty()) append(polynomial.constant, "");
  return text;
}

}  // namespace

std::string describe_value(const ir::Function& function, ValueId value) { return describe(function, value, 0); }

std::string describe_trip_count(const analysis::Analyses& analyses, analysis::LoopId loop) {
  const auto& trips = analyses.trip_counts[loop];
  if (!trips) return "";
  std::string text = trips->constant ? std::to_string(*trips->constant) : describe(analyses.function, trips->distance);
  if (!trips->constant && trips->stride != 1) text = "ceil((" + text + ") / " + std::to_string(trips->stride) + ")";
  return trips->exact ? text : "at most " + text;
}

}  // namespace lanewise::vplan
