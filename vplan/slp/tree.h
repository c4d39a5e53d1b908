#pragma once

#include <vector>

#include "ir/function.h"

namespace lanewise::vplan {

/// Scalars that become the lanes of one vector.
struct Pack {
  enum class Kind : std::uint8_t {
    Operation,    // The same lane-wise operation in each lane.
    Alternating,  // One of two binary operations in each lane.
    Phi,
    Load,         // Of neighbouring elements.
    Store,        // Likewise.
    Permuted,     // Lanes of its one operand, in any order.
    BuildVector,  // Put together from the scalars. A poison lane costs nothing.
    Blend,        // Each of its operands has some of its `places`.
  };

  Kind kind;
  ir::Values lanes;
  ir::SmallVector<int> operands = {};  // Packs.
  std::uint32_t places = 0;            // For a client that packs parts of a record: the fields that the lanes are for.
};

/// Superword-level parallelism: grows a tree of packs from a seed, such as some stores to neighbouring elements, up
/// through their operands, for as long as the lanes do alike things.
///
///     y[0] = a[0] * g + b            Store [y0 y1]
///     y[1] = a[1] * g - c              Alternating [+ -]
///                                        Operation [* *]  of  Load [a0 a1]  and  BuildVector [g g]
///                                        BuildVector [b c]
///
/// A client says what may be packed, and what to make of loads, stores and phis.
/// Follows Larsen and Amarasinghe, PLDI 2000, bottom-up as in Rosen, Nuzman and Zaks, 2007.
class PackTree {
 public:
  explicit PackTree(const ir::Function& function) : function_(function) {}
  virtual ~PackTree() = default;

  /// Gives the pack of these lanes, adding it and those for its operands unless they are there.
  int build(const ir::Values& lanes, std::uint32_t places = 0, int depth = 0);

  std::vector<Pack> packs;

 protected:
  /// The pack for some lanes, without the operands that `build` finds itself. `operation_kind` serves for arithmetic.
  virtual Pack describe(const ir::Values& lanes, std::uint32_t places, int depth) = 0;
  /// `Operation`, `Alternating` or `BuildVector`, for lanes that may all be replaced.
  Pack::Kind operation_kind(const ir::Values& lanes) const;

  const ir::Function& function_;

 private:
  std::vector<ir::Values> operands_of(const ir::Values& lanes) const;
};

/// Whether two values are computed alike, whatever their operands.
bool resemble(const ir::Function& function, ir::ValueId a, ir::ValueId b);

/// The groups of two or more header phis whose next values are computed alike, in the order of those.
std::vector<ir::Values> group_like_phis(const ir::Function& function, const ir::Values& phis);

inline bool is_splat(const ir::Values& lanes) { return std::ranges::count(lanes, lanes[0]) == std::ssize(lanes); }

/// Two binary operations side by side in one vector.
struct Alternation {
  ir::Op op;
  ir::Op other;
  std::uint64_t other_lanes;  // A bit for each lane that takes `other`.

  /// A difference is a sum with a sign flipped, and multiplying by 1 or -1 is exact: one fused instruction does both.
  bool is_signed_sum() const { return is_float_sum(op) && is_float_sum(other); }
  static bool is_float_sum(ir::Op op) { return op == ir::Op::FAdd || op == ir::Op::FSub; }
};

/// That of an `Alternating` pack, whose first lane has `op`.
Alternation alternation_of(const ir::Function& function, const Pack& pack);

}  // namespace lanewise::vplan
