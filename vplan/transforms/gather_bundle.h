#pragma once

#include "vplan/candidate.h"
#include "vplan/transforms/index_parts.h"

namespace lanewise::vplan {

/// Gathers that can use the indices of the first, since their own differ from those by the same in all lanes. They are
/// brought together, so that `GatherByLoads` reads each index once, and loads neighbouring elements as one:
///
///     check at;  a = gather t, at;  f(a);  check at + 1;  b = gather t, at + 1
///     check at;  check at + 1;  a = gather t, at;  b = gather t + 4 bytes, at;  f(a)
class GatherBundle {
 public:
  /// `first` is a gather already, and `parts` were its index. With `fits_32_bits`, its differing subscripts do.
  GatherBundle(Candidate& candidate, RecipeId first, const IndexParts& parts, bool fits_32_bits);

  /// Makes a later load a member, if it can be one.
  bool take(RecipeId load, const IndexParts& parts);

 private:
  struct Member {
    RecipeId id;
    RecipeId base;  // Of its array.
    IndexParts parts;
  };

  std::optional<Difference> difference(const Link& from, const Link& to) const;
  std::optional<std::int64_t> elements_between(const Member& from, const Member& to) const;
  bool is_in_bounds(const Member& load) const;
  bool may_share_indices(const Member& load) const;
  RecipeId own_address(const Member& load);
  bool rise(RecipeId load, RecipeId address, bool needs_checks);
  void place(RecipeId gather);

  const Candidate& candidate_;
  Plan& plan_;
  std::vector<Member> members_;  // The leader is first.
  RecipeId first_;               // In the plan's order.
  RecipeId last_;
  bool fits_32_bits_;
};

}  // namespace lanewise::vplan
