// The analyses of the frontend's SSA as text, for `--emit analysis`.

#include <set>
#include "analysis/analyses.h"

#include "analysis/dependences.h"
#include "analysis/graph/regions.h"
#include "analysis/nests/directions.h"
#include "ir/printer.h"
#include "opt/nests/prepare.h"
#include "vplan/pipeline.h"
#include "vplan/report/words.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::ValueId;

std::string describe(const analysis::Shape& shape) {
  if (shape.is_uniform()) return "uniform";
  if (shape.is_varying()) return "varying";
  return shape.stride ? "stride " + std::to_string(*shape.stride) : "run-time stride";
}

std::string describe(const ir::Function& function, const analysis::Dependence& dependence) {
  using Kind = analysis::Dependence::Kind;
  const std::string pair = ir::name_of(function, dependence.first) + " -> " + ir::name_of(function, dependence.second) +
                           " on " + function.info->arrays[function[dependence.first].array].name;
  if (dependence.kind == Kind::Distance) return pair + ": distance " + std::to_string(dependence.distance);
  return pair + (dependence.kind == Kind::Unknown ? ": unknown" : ": testable at run time");
}

std::string describe_loop(const analysis::Analyses& analyses, LoopId id) {
  const ir::Function& function = analyses.function;
  const analysis::Loop& loop = analyses.loops[id];
  std::string text = "loop " + ir::name_of(loop.header) + ", depth " + std::to_string(loop.depth) + "\n";
  const std::string trips = describe_trip_count(analyses, id);
  text += "  trip count: " + (trips.empty() ? "unknown" : trips) + "\n";
  const analysis::Shapes shapes(analyses, id);
  for (BlockId block : loop.blocks) {
    for (ValueId value : function.insts_of(block)) {
      if (function[value].type.is_void() || shapes[value].is_varying()) continue;
      text += "  " + ir::name_of(function, value) + ": " + describe(shapes[value]) + "\n";
    }
  }
  if (const auto dependences = analysis::find_dependences(analyses, id, shapes)) {
    for (const auto& dependence : *dependences) text += "  dependence " + describe(function, dependence) + "\n";
  }
  return text;
}

std::string describe_nest(analysis::Nest& nest) {
  const auto header_of = [&](int loop) { return ir::name_of(nest.analyses.loops[nest.loops[loop].id].header); };
  std::string text = "nest " + header_of(0) + "\n";
  for (std::size_t k = 0; k < nest.statements.size(); ++k) {
    text += "  statement " + std::to_string(k) + ":";
    for (const int loop : nest.statements[k].loops) text += " in " + header_of(loop);
    text += nest.statements[k].loops.empty() ? " in no loop\n" : "\n";
  }
  constexpr std::string_view kKinds[] = {"memory", "variable", "order"};
  const analysis::NestDependences dependences(nest);
  std::set<std::string> lines;
  for (const analysis::NestDependence& each : dependences.all()) {
    const int levels = (nest.statements[each.source].loops & nest.statements[each.sink].loops).size();
    lines.insert("  " + std::string(kKinds[static_cast<int>(each.kind)]) + " " + std::to_string(each.source) + " -> " +
                 std::to_string(each.sink) + ": " + print(each.directions, levels) + "\n");
  }
  for (const std::string& line : lines) text += line;
  return text;
}

}  // namespace

std::string print_analyses(ir::Function ssa) {
  const analysis::Analyses analyses(ssa);
  const analysis::PostDominators post_dominators(ssa);
  const auto name = [](BlockId block) { return block == BlockId::none ? std::string("none") : ir::name_of(block); };
  std::string text;
  for (BlockId block : ssa.order) {
    text += name(block) + ": dominator " + name(analyses.dominators.parent(block));
    text +=
        post_dominators.has_node(block) ? ", post-dominator " + name(post_dominators.parent(block)) : ", never returns";
    text += "\n";
  }
  text += print(ssa, analysis::ControlDependence(ssa, post_dominators));
  text += print(ssa, analysis::Regions(ssa, analyses.dominators, post_dominators, analyses.loops));
  for (LoopId loop : analyses.loops.all().ids()) text += describe_loop(analyses, loop);
  opt::Kernel kernel(ssa);
  for (analysis::Nest& nest : opt::nests::nests_of(kernel, analysis::Neighbours::Apart)) text += describe_nest(nest);
  return text;
}

}  // namespace lanewise::vplan
