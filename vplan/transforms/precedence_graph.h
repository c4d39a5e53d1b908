#pragma once

#include <span>
#include <vector>

namespace lanewise::vplan {

/// What must come before what.
class PrecedenceGraph {
 public:
  explicit PrecedenceGraph(int nodes) : first_(nodes, -1) { edges_.reserve(3 * static_cast<std::size_t>(nodes)); }

  void order(int before, int after);

  struct Components {
    std::vector<int> nodes;   // Component by component, each after all that it needs, and sorted within.
    std::vector<int> starts;  // Into `nodes`, and its size last.
    std::vector<int> of_node;
  };
  /// The strongly connected components (Tarjan, 1972), as near to the order of `roots` as the edges allow.
  Components components(std::span<const int> roots) const;

 private:
  struct Edge {
    int before;
    int next;
  };

  std::vector<int> first_;
  std::vector<Edge> edges_;
};

}  // namespace lanewise::vplan
