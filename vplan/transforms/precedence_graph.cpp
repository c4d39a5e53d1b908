#include "vplan/transforms/precedence_graph.h"

#include <algorithm>

#include "ir/small_vector.h"

namespace lanewise::vplan {

void PrecedenceGraph::order(int before, int after) {
  if (before < 0 || before == after) return;
  edges_.push_back({before, first_[after]});
  first_[after] = static_cast<int>(edges_.size()) - 1;
}

PrecedenceGraph::Components PrecedenceGraph::components(std::span<const int> roots) const {
  struct Visit {
    int number = 0;
    int lowest = 0;
    int edge = -1;
  };
  Components result{.of_node = std::vector<int>(first_.size(), -1)};
  result.nodes.reserve(first_.size());
  result.starts.reserve(first_.size() + 1);
  std::vector<Visit> visits(first_.size());
  ir::SmallVector<int, 64> path;
  ir::SmallVector<int, 64> open;
  int count = 0;
  const auto visit = [&](int node) {
    ++count;
    visits[node] = {count, count, first_[node]};
    path.push_back(node);
    open.push_back(node);
  };
  const auto close_component = [&](int root) {
    const int start = static_cast<int>(result.nodes.size());
    while (result.of_node[root] < 0) {
      result.of_node[open.back()] = static_cast<int>(result.starts.size());
      result.nodes.push_back(open.back());
      open.pop_back();
    }
    std::sort(result.nodes.begin() + start, result.nodes.end());
    result.starts.push_back(start);
  };

  for (int root : roots) {
    if (visits[root].number == 0) visit(root);
    while (!path.empty()) {
      const int node = path.back();
      Visit& state = visits[node];
      if (state.edge < 0) {
        path.pop_back();
        if (state.lowest == state.number) close_component(node);
        continue;
      }
      const Edge& edge = edges_[state.edge];
      if (visits[edge.before].number == 0) {
        visit(edge.before);
        continue;
      }
      if (result.of_node[edge.before] < 0) state.lowest = std::min(state.lowest, visits[edge.before].lowest);
      state.edge = edge.next;
    }
  }
  result.starts.push_back(static_cast<int>(result.nodes.size()));
  return result;
}

}  // namespace lanewise::vplan
