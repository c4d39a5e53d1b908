#include "opt/nests/schedule.h"

namespace lanewise::opt::nests {
namespace {

Schedule as_written(const Nest& nest, StatementSet statements, LoopSet open) {
  Schedule nodes;
  while (!statements.empty()) {
    const LoopSet inner = nest.statements[statements.first()].loops - open;
    Node node{.statements = StatementSet::of(statements.first())};
    if (!inner.empty()) {
      const int loop = inner.first();
      node.kind = Node::Kind::Loop;
      node.statements = nest.loops[loop].statements;
      node.loops = LoopSet::of(loop);
      node.range = {.loop = loop, .is_as_written = true};
      node.body = as_written(nest, node.statements, open | node.loops);
    }
    statements = statements - node.statements;
    nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace

bool Node::is_innermost_loop() const {
  return kind == Kind::Loop && std::ranges::all_of(body, [](const Node& node) { return node.kind == Kind::Statement; });
}

Schedule source_schedule(const Nest& nest) {
  return as_written(nest, StatementSet::below(static_cast<int>(nest.statements.size())), {});
}

ir::SmallVector<int, analysis::kDeepestNest> loop_order(const Nest& nest, const Schedule& schedule, int statement) {
  ir::SmallVector<int, analysis::kDeepestNest> order;
  for (const Schedule* nodes = &schedule; !nodes->empty();) {
    const Node& node =
        *std::ranges::find_if(*nodes, [&](const Node& each) { return each.statements.contains(statement); });
    if (node.kind == Node::Kind::Loop) order.push_back((node.loops & nest.statements[statement].loops).first());
    nodes = &node.body;
  }
  return order;
}

}  // namespace lanewise::opt::nests
