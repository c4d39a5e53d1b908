#include "ir/printer.h"
#include "vplan/report/remarks.h"

namespace lanewise::vplan {

using ir::Op;
using Kind = Carried::Kind;

std::string name_of(const Recipes& recipes, ValueId value) {
  const bool is_store = recipes[value].op == Op::Store;
  switch (recipes.recipe[value]) {
    case Recipe::Scalar: return recipes.shape(value).is_uniform() ? "uniform" : "strided";
    case Recipe::Widen: return recipes[value].op == Op::Call ? "replicate" : "widen";
    case Recipe::Carried: return name_of(recipes, *recipes.carried_by(value));
    case Recipe::Serial: return "replicate";
    case Recipe::Contiguous: return recipes.is_private(value) ? "private" : "contiguous";
    case Recipe::Reversed: return "reversed";
    case Recipe::Interleaved: {
      const AccessGroup& group = recipes.group_of(value);
      return (recipes.is_taken_apart(group) ? "interleaved by " : "whole records of ") + std::to_string(group.stride);
    }
    case Recipe::Transposed: return "transposed";
    case Recipe::SameElement: return "uniform";
    case Recipe::Indexed: return is_store ? "scatter" : "gather";
    case Recipe::Lookup: return "table lookup";
    case Recipe::Compacted: return is_store ? "compress" : "expand";
    case Recipe::OnDemand: break;
  }
  return "on demand";
}

std::string name_of(const Recipes& recipes, const Carried& carried) {
  constexpr std::string_view kAddends[] = {"plain", "count", "absolute differences", "multiply-add pairs",
                                           "byte dot product"};
  const std::string op(ir::info(carried.op).text);
  switch (carried.kind) {
    case Kind::Fixed: return "invariant";
    case Kind::Induction: return "induction";
    case Kind::Reduction: return op + " reduction";
    case Kind::Recurrence: return "previous value";
    case Kind::Counter: return "conditional counter";
    case Kind::Serial: return "serial recurrence";
    case Kind::Scan:
      return carried.op == Op::Select ? "last-value scan" : carried.op == Op::Fma ? "linear recurrence" : op + " scan";
    case Kind::Selected: {
      const ValueId leader = recipes.selections[carried.selection].leader;
      return leader == ValueId::none ? "find-last" : leader == carried.phi ? "extremum" : "companion of an extremum";
    }
    case Kind::Sum: break;
  }
  std::string addends;
  for (const Addend& addend : carried.addends)
    addends.append(addends.empty() ? "" : ", ").append(kAddends[static_cast<int>(addend.kind)]);
  return "add reduction (" + addends + ")";
}

namespace {

std::string line_of(const Recipes& recipes, ValueId value, std::string_view indent) {
  if (recipes.recipe[value] == Recipe::OnDemand) return "";
  return std::string(indent) + name_of(recipes, value) + ": " + ir::print_inst(recipes.body.function, value) + "\n";
}

std::string line_of(const ir::Function& function, const Pack& pack) {
  constexpr std::string_view kKinds[] = {"", "phi", "load", "store", "permutation", "scalars"};
  const bool is_operation = pack.kind == Pack::Kind::Operation;
  std::string text =
      "packed " +
      std::string(is_operation ? ir::info(function[pack.lanes[0]].op).text : kKinds[static_cast<int>(pack.kind)]) + ":";
  for (ValueId lane : pack.lanes) text += " " + ir::name_of(function, lane);
  return text + "\n";
}

std::string print_flow(const Recipes& recipes, const Step& flow) {
  const ir::Function& function = recipes.body.function;
  const analysis::Loops& loops = recipes.analyses->loops;
  std::string text;
  for (std::uint32_t position = flow.first + 1; position <= flow.last; ++position) {
    const BlockId block = function.order[position];
    const analysis::LoopId loop = loops.innermost(block);
    if (loops[loop].header == block) text += "  inner loop " + ir::name_of(block) + "\n";
    if (loop == Recipes::kLoop && position != flow.last) text += "  guarded " + ir::name_of(block) + "\n";
    for (ValueId value : function.insts_of(block)) {
      if (position != flow.last || function[value].op == Op::Phi) text += line_of(recipes, value, "    ");
    }
  }
  return text;
}

}  // namespace

std::string print_recipes(const analysis::Analyses& analyses, const Choices& choices, const History& history) {
  constexpr std::string_view kLimits[] = {"exit",     "check",     "no wrap",          "small extent", "apart",
                                          "distance", "row width", "phase of the sum", "short rows"};
  std::string text = opt::print(history, *analyses.function.info);
  for (analysis::LoopId loop : analyses.loops.all().ids()) {
    const Choice& choice = choices[loop];
    for (const Pack& pack : choice.packs) text += line_of(analyses.function, pack);
    if (!choice.is_vectorized) continue;
    const Recipes& recipes = *choice.recipes;
    text += "recipes at depth " + std::to_string(analyses.loops[loop].depth) + ": " +
            std::to_string(choice.schedule.lanes) + " lanes x " + std::to_string(choice.schedule.unroll) + "\n";
    for (const Limit& limit : recipes.body.limits)
      text.append("  limit: ").append(kLimits[static_cast<int>(limit.kind)]).append("\n");
    for (const Step& step : recipes.schedule) {
      if (step.kind == Step::Kind::Flow) text += print_flow(recipes, step);
      for (ValueId value : step.values) text += line_of(recipes, value, "  ");
    }
    for (const RecordPack& pack : recipes.packs) {
      if (pack.kind != RecordPack::Kind::Operation) continue;
      text += "  in all fields: " + ir::print_inst(recipes.body.function, pack.fields[0]) + "\n";
    }
    text += "\n";
  }
  return text;
}

}  // namespace lanewise::vplan
