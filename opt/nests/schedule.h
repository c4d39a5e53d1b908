#pragma once

#include <memory>
#include <vector>

#include "analysis/nests/nest.h"

/// The order in which a nest's statements will run, as a tree. Each transform of a nest is a change to it:
///
///   distribution   one source loop has several `Loop` nodes      fusion           one node has several source loops
///   interchange    the nodes lie in another order                tiling           `Strips` around a `Loop` further in
///   versioning     `Versions`                                    unroll-and-jam   `jam`
namespace lanewise::opt::nests {

using analysis::LoopSet;
using analysis::Nest;
using analysis::Polynomial;
using analysis::StatementSet;

/// The values that a counter takes, given those of the loops that are open around it.
struct Range {
  int loop = -1;
  /// None is negative. Each holds the counter with a coefficient of 1 or -1. In a strip, only what that does not say.
  std::vector<Polynomial> bounds;
  /// If one is negative, a loop that has moved inside this one is empty, so this one must not spin.
  std::vector<Polynomial> conditions;
  bool is_as_written = false;  // The source's own ends will do.
};

/// Holds if the product of some loops' lengths is large enough.
struct SizeTest {
  std::vector<Range> ranges;
  std::int64_t least = 0;
};

/// The most iterations in a strip. Strips are cut about evenly, at multiples of `unit`.
struct StripSize {
  std::int64_t most = 0;
  std::int64_t unit = 1;
};

inline constexpr int kMostCopies = 8;

/// As choose_jams.h draws it.
struct Jam {
  int copies = 1;
  int stride = 1;  // Between the copies' iterations. If more than 1, the loop runs through each residue in turn.
  int lag = 0;
  bool has_prefix = false;  // The copies' inner ranges may begin apart.
  bool has_suffix = false;
  bool crosses_lanes = false;  // Copies may depend on one another in different iterations of the inner loop.

  bool is_uneven() const { return has_prefix || has_suffix; }
};

struct Product;

struct Node {
  enum class Kind : std::uint8_t {
    Statement,
    Loop,
    Strips,    // A loop over strips of a counter's range. Variables that then outlive an iteration become arrays.
    Product,   // One statement with all its remaining loops, in register tiles.
    Versions,  // `body` if the tests hold, and else `otherwise`.
  };

  Kind kind = Kind::Statement;
  StatementSet statements;
  std::vector<Node> body;

  LoopSet loops;
  Range range;
  bool is_independent = false;  // No dependence through memory joins two of its iterations.
  bool is_arranged = false;     // Later passes should not try other shapes.
  Jam jam;
  StripSize strip;
  bool is_lane_strip = false;  // Its counter is the last subscript of the arrays that variables become.

  std::shared_ptr<const Product> product;

  std::vector<SizeTest> sizes;
  std::vector<Polynomial> checks;  // None may be negative.
  std::vector<Node> otherwise;

  bool is_innermost_loop() const;
};

using Schedule = std::vector<Node>;

/// The nest as it was written.
Schedule source_schedule(const Nest& nest);
/// The loops that a statement runs in, from the outermost. Of two versions, in the first.
ir::SmallVector<int, analysis::kDeepestNest> loop_order(const Nest& nest, const Schedule& schedule, int statement);

/// Calls `visit` on each node, parents first.
template <class Nodes, class Visit>
void for_each_node(Nodes& nodes, const Visit& visit) {
  for (auto& node : nodes) {
    visit(node);
    for_each_node(node.body, visit);
    for_each_node(node.otherwise, visit);
  }
}

}  // namespace lanewise::opt::nests
