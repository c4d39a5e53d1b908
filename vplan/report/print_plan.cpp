#include "vplan/report/print_plan.h"

#include "ir/printer.h"
#include "vplan/report/plan_text.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;

std::string indented(std::string_view text, int depth) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = text.find('\n') + 1;
    result.append(2 * static_cast<std::size_t>(depth), ' ').append(text.substr(0, length));
    text.remove_prefix(length);
  }
  return result;
}

std::string print_region(const PlanText& text, RegionId id, int depth) {
  const Plan& plan = text.plan();
  std::string result = indented(text.title_of(id) + " {\n", depth);
  for (PlanBlockId block = plan[id].entry;; block = plan.next_block(block)) {
    result += indented(text.lines_of(block), depth + 1);
    if (block == plan[id].exit) return result + indented("}\n", depth);
    result += print_region(text, plan[block].successor, depth + 1);
  }
}

std::string print_packs(const ir::Function& function, const Packing& packing) {
  constexpr std::string_view kKinds[] = {"", "alternation", "phi", "load", "store", "permutation", "scalars"};
  std::string text;
  for (const Pack& pack : packing.packs) {
    const bool is_operation = pack.kind == Pack::Kind::Operation;
    text.append("packed ")
        .append(is_operation ? ir::info(function[pack.lanes[0]].op).text : kKinds[static_cast<int>(pack.kind)])
        .append(":");
    for (ir::ValueId lane : pack.lanes) text += " " + ir::name_of(function, lane);
    text += "\n";
  }
  for (const Fold& fold : packing.folds) text += "folded across lanes: " + ir::name_of(function, fold.root) + "\n";
  return text;
}

std::string outcome_of(const analysis::Analyses& analyses, LoopId loop, const Choice& choice) {
  const std::string title = title_of(analyses, loop) + ": ";
  if (!choice.is_vectorized)
    return title + (choice.packs.empty() ? "no plan of its own"
                                         : "packed, " + cycles_text(choice.packs.cycles) + " cycles an iteration");
  return title + shape_of(choice.plan().skeleton.vf, choice.plan().skeleton.uf);
}

/// What competed for a loop.
std::string candidates_of(const Choice& choice) {
  if (!choice.candidate) return "";
  const char* verdict = choice.is_vectorized ? "lost" : "won";
  return "candidate without a plan: " + cycles_text(choice.cycles_without_plan) + " cycles, " + verdict + "\n" +
         PlanText(*choice.candidate).alternatives(choice.is_vectorized);
}

std::string scalar_code_of(const Choice& choice) {
  std::string text;
  const auto add = [&](std::size_t count, const std::string& before, const std::string& after) {
    if (count > 0) text += (text.empty() ? "scalar code: " : ", ") + before + std::to_string(count) + after;
  };
  const auto is_moved = [](const Regrouped& member) { return member.inner >= 0; };
  add(choice.scalar.flattened.size(), "", " flattened");
  add(std::ranges::count_if(choice.scalar.runs, is_moved), "", " regrouped");
  if (choice.scalar.unrolling.factor > 1) add(choice.scalar.unrolling.factor, "unrolled by ", "");
  add(choice.scalar.unrolling.checks.size(), "without ", " checks");
  add(choice.scalar.unrolling.sums.size(), "", " split");
  return text.empty() ? text : text + "\n";
}

std::string dot_label(std::string_view text) {
  std::string label = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\') label += '\\';
    label += c == '\n' ? std::string("\\l") : std::string(1, c);
  }
  return label + '"';
}

/// Writes one plan's regions as nested clusters. `prefix` keeps its names apart from those of other plans.
class DotWriter {
 public:
  DotWriter(const Candidate& candidate, std::string prefix)
      : text_(candidate), plan_(candidate.plan), prefix_(std::move(prefix)) {}

  std::string name_of(PlanBlockId block) const { return prefix_ + "_b" + std::to_string(ir::index_of(block)); }

  std::string cluster(RegionId id) const {
    const Region& region = plan_[id];
    std::string dot = "subgraph cluster_" + name_of(region.entry) + " {\nlabel=" + dot_label(text_.title_of(id)) + "\n";
    std::string edges;
    for (PlanBlockId block = region.entry;; block = plan_.next_block(block)) {
      dot += name_of(block) + " [label=" + dot_label(text_.lines_of(block)) + "]\n";
      if (block == region.exit) break;
      const Region& child = plan_[plan_[block].successor];
      dot += cluster(plan_[block].successor);
      edges += name_of(block) + " -> " + name_of(child.entry) + "\n" + name_of(child.exit) + " -> " +
               name_of(child.successor) + "\n";
    }
    return dot + edges + "}\n";
  }

 private:
  PlanText text_;
  const Plan& plan_;
  std::string prefix_;
};

}  // namespace

std::string title_of(const analysis::Analyses& analyses, LoopId loop) {
  const std::int32_t source = analyses.function[analyses.loops[loop].header].source_loop;
  const std::string place = source < 0 ? "" : " on line " + std::to_string(analyses.function.info->loops[source].line);
  return "loop" + place + ", depth " + std::to_string(analyses.loops[loop].depth);
}

std::string print(const Candidate& candidate) {
  if (candidate.plan.recipes.size() == 0) return ir::print(candidate.body.function);
  const PlanText text(candidate);
  return text.checks() + text.skeleton() + print_region(text, RegionId::top, 0);
}

std::string print(const analysis::Analyses& analyses, const Choices& choices, const opt::History& history) {
  std::string text = opt::print(history, *analyses.function.info);
  for (LoopId loop : analyses.loops.all().ids()) {
    const Choice& choice = choices[loop];
    text += outcome_of(analyses, loop, choice) + "\n" + indented(candidates_of(choice), 1);
    if (!choice.is_vectorized) text += indented(scalar_code_of(choice), 1);
    text += indented(choice.is_vectorized ? print(*choice.candidate) : print_packs(analyses.function, choice.packs), 1);
  }
  return text;
}

std::string print_dot(const analysis::Analyses& analyses, const Choices& choices) {
  std::string dot = "digraph " + dot_label(analyses.function.info->name) + " {\nnode [shape=box fontname=monospace]\n";
  for (LoopId loop : analyses.loops.all().ids()) {
    const Choice& choice = choices[loop];
    const std::string name = "loop" + std::to_string(ir::index_of(loop));
    std::string label = outcome_of(analyses, loop, choice) + "\n" + candidates_of(choice) +
                        print_packs(analyses.function, choice.packs);
    if (choice.is_vectorized) label += PlanText(*choice.candidate).checks() + PlanText(*choice.candidate).skeleton();
    dot += name + " [shape=note label=" + dot_label(label) + "]\n";
    if (!choice.is_vectorized) continue;
    const DotWriter writer(*choice.candidate, name);
    dot += writer.cluster(RegionId::top) + name + " -> " + writer.name_of(choice.plan().preheader()) + "\n";
  }
  return dot + "}\n";
}

}  // namespace lanewise::vplan
