#pragma once

#include <string>

#include "analysis/nests/nest.h"
#include "analysis/recurrences.h"

/// The dependences of a nest, as direction and distance vectors (Allen and Kennedy, 2001).
///
///     for i in 1..n { for j in 0..i { a[i, j] = a[i - 1, j + 1] + a[j, i] } }
///
/// The store reaches the first load at the distance (1, -1). It never meets the second: that would take j > i, which
/// only the bounds rule out. Subscripts that pair a counter with itself give a distance at once. The others go to
/// `Constraints`, with the bounds, once for each direction of each loop that they concern.
namespace lanewise::analysis {

/// How the second of two iterations may lie to the first, in one loop.
struct Direction {
  bool later = true;
  bool same = true;
  bool earlier = true;
  std::optional<std::int32_t> distance;  // In values of the counter.

  static Direction at(std::int32_t distance) { return {distance > 0, distance == 0, distance < 0, distance}; }
  bool is_same() const { return !later && !earlier; }
};

/// One for each level, from the outermost.
using DirectionVector = std::array<Direction, kDeepestNest>;

/// Iterations of `sink` that must follow iterations of `source`. The vector covers the loops around both.
struct NestDependence {
  enum class Kind : std::uint8_t {
    Memory,
    Variable,
    Order,  // One of them is a check, or allocates or releases memory.
  };

  Kind kind;
  int source;
  int sink;
  DirectionVector directions;
};

/// Two loops that are to be taken as one level.
struct LoopPair {
  int first;
  int second;
};

/// An access, and the loops in whose iterations it runs.
struct NestAccess {
  LoopSet loops;
  ir::ValueId value;
};

class NestDependences {
 public:
  /// May add to the nest's assumptions.
  explicit NestDependences(Nest& nest);

  /// False if there were too many accesses to compare.
  bool is_complete() const { return is_complete_; }
  const std::vector<NestDependence>& all() const { return dependences_; }

  /// All the ways in which two accesses may touch one element.
  std::vector<DirectionVector> compare(NestAccess first, NestAccess second, std::span<const LoopPair> levels);
  /// What a carried variable is, if it is a reduction.
  const std::optional<Reduction>& reduction(int variable) const { return reductions_[variable]; }

 private:
  void add_both_ways(NestDependence::Kind kind, int first, int second, const DirectionVector& directions);
  void add_memory_dependences(int first, int second);
  void add_variable_dependences(int variable);
  void add_order(int first, int second);
  bool is_order_free(int variable) const;

  Nest& nest_;
  std::vector<NestDependence> dependences_;
  std::vector<std::optional<Reduction>> reductions_;
  int pairs_left_ = 2000;
  int solutions_left_ = 400;
  bool is_complete_ = true;
};

/// Whether two accesses are to arrays that share memory, and one of them writes.
bool may_conflict(const ir::Function& function, ir::ValueId a, ir::ValueId b);

/// Such as "(0, 1, <)".
std::string print(const DirectionVector& directions, int levels);

}  // namespace lanewise::analysis
