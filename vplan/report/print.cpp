// The plan and the analyses as text and as Graphviz.

#include "analysis/analyses.h"
#include "analysis/dependences.h"
#include "analysis/graph/regions.h"
#include "ir/printer.h"
#include "vplan/pipeline.h"
#include "vplan/report/words.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::ValueId;

std::string title_of(const Region& region) {
  constexpr std::string_view kKinds[] = {"top", "loop", "replicate"};
  std::string title = std::string(kKinds[static_cast<int>(region.kind)]) + " region: " + std::string(region.role);
  if (region.lanes > 1) title += ", " + std::to_string(region.lanes) + " lanes x " + std::to_string(region.unroll);
  return title;
}

/// Walks the blocks in order, telling `open` and `close` of each region's start and end.
template <class Open, class Visit, class Close>
void walk(const Plan& plan, Open open, Visit visit, Close close) {
  int depth = 0;
  for (BlockId block : plan.code.order) {
    const Region& region = plan.regions[plan.region_of[block]];
    if (region.entry == block) open(region, depth++);
    visit(block, depth);
    if (region.exit == block) close(--depth);
  }
}

std::string indentation(int depth) { return std::string(2 * static_cast<std::size_t>(depth), ' '); }

std::string dot_label(std::string_view text) {
  std::string label = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\') label += '\\';
    label += c == '\n' ? std::string("\\l") : std::string(1, c);
  }
  return label + '"';
}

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

}  // namespace

std::string print(const Plan& plan) {
  std::string text = plan.recipes;
  walk(
      plan, [&](const Region& region, int depth) { text += indentation(depth) + title_of(region) + " {\n"; },
      [&](BlockId block, int depth) { text += ir::print_block(plan.code, block, indentation(depth)); },
      [&](int depth) { text += indentation(depth) + "}\n"; });
  return text;
}

std::string print_dot(const Plan& plan) {
  std::string text = "digraph " + dot_label(plan.code.info->name) + " {\nnode [shape=box fontname=monospace]\n";
  std::string edges;
  const auto open = [&](const Region& region, int /*depth*/) {
    text += "subgraph cluster_" + ir::name_of(region.entry) + " {\nlabel=" + dot_label(title_of(region)) + "\n";
  };
  const auto visit = [&](BlockId block, int /*depth*/) {
    text += ir::name_of(block) + " [label=" + dot_label(ir::print_block(plan.code, block, "")) + "]\n";
    for (BlockId target : plan.code[block].successors())
      edges += ir::name_of(block) + " -> " + ir::name_of(target) + "\n";
  };
  walk(plan, open, visit, [&](int /*depth*/) { text += "}\n"; });
  return text + edges + "}\n";
}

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
  return text;
}

}  // namespace lanewise::vplan
