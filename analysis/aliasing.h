#pragma once

#include "analysis/prover.h"

/// The one answer to "may these two accesses be the same element?". Dependences, store forwarding, register promotion,
/// packing and the direction of array assignments all start here.
///
/// An index is a chain of subscripts, but two chains into one array need not be cut alike: `m[i, j]` has a link for
/// each dimension, a whole-array statement has one for all, and a collapsed nest has one for two. Links can be paired
/// only where they span the same dimensions. Otherwise only the whole indices can be compared.
namespace lanewise::analysis {

enum class Sharing : std::uint8_t {
  None,
  Exact,  // One array, perhaps under two names.
  Unknown,
};

/// How two arrays share memory. Either must be writable, since only such an array is known not to overlap itself.
Sharing sharing(const ir::KernelInfo& info, ir::ArrayId a, ir::ArrayId b);

/// `a - b` of two subscripts, if that is a constant. `function` may be unfinished.
std::optional<std::int64_t> constant_difference(const ir::Function& function, ir::ValueId a, ir::ValueId b);

/// What an access names. It need not have been emitted.
struct Element {
  explicit Element(const ir::Inst& access);

  ir::ArrayId array;
  ir::ValueId index;  // None unless the access is a load or a store.
};

struct Aliasing {
  enum class Kind : std::uint8_t {
    Never,
    WhereEqual,  // Exactly where the two values of each of the `subscripts` are equal.
    Unknown,
  };

  using Pair = std::array<ir::ValueId, 2>;

  Kind kind;
  ir::SmallVector<Pair, 4> subscripts;  // Innermost first.
};

/// When two elements are one. Either array must be writable.
Aliasing aliasing(const ir::Function& function, Element a, Element b);

/// Whether they may be one, given that the values which they share are the same for both, as in one iteration.
/// `function` may be unfinished.
bool may_alias(const ir::Function& function, Element a, Element b);
/// The same, using also what is known whenever `block` runs.
bool may_alias(const ir::Function& function, Element a, Element b, const Prover& prover, ir::BlockId block);

/// How many elements `b` lies past `a`, if they are in one array and that is a constant.
std::optional<std::int64_t> offset_between(const ir::Function& function, Element a, Element b);

}  // namespace lanewise::analysis
