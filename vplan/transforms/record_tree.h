#pragma once

#include "vplan/candidate.h"
#include "vplan/slp/tree.h"
#include "vplan/transforms/derive.h"

namespace lanewise::vplan {

/// A tree of packs whose lanes are the fields of one record, and its recipes for whole records.
///
/// Where the fields get different work, each kind of work is done for whole records, and the results are blended:
///
///     y[i, 0] = 255 - x[i, 0]          Blend [y0 y1 y2]
///     y[i, 1] = 255 - x[i, 1]            Operation [- - .]  of  BuildVector [255 255 .]  and  Load [x0 x1 .]
///     y[i, 2] = x[i, 2]                  Load [. . x2]
class RecordTree : public PackTree {
 public:
  /// New recipes go before `place`. `phis`, if there are any, are the reductions whose next values `fields` are.
  RecordTree(Candidate& candidate, RecipeId place, const ir::Values& fields, const ir::Values& phis = {});

  /// Whether there are recipes for it, and they are quicker than taking the records apart.
  bool pays() const;
  /// Gives the recipe for the whole records. `reduction` stands for the phis.
  RecipeId add_recipes(RecipeId reduction = RecipeId::none);

 private:
  const Recipe& field(ir::ValueId value) const { return plan_[Candidate::recipe_for(value)]; }
  /// The group of whole records that a value is a field of, or none.
  RecipeId group_of(ir::ValueId value) const;
  bool are_of_one_kind(ir::ValueId a, ir::ValueId b) const;
  Pack describe(const ir::Values& lanes, std::uint32_t places, int depth) override;
  Pack blend(const ir::Values& lanes, std::uint32_t places, int depth);

  bool has_recipe(const Pack& pack) const;
  float cycles_as_records(const Pack& pack) const;
  float cycles_of(ir::Op op, ir::ValueId like) const;
  float cycles_to_separate(ir::ValueId like) const;

  /// A lane for each field. A field that the pack is not for has none.
  ir::Values by_field(const Pack& pack) const;
  /// The `imm` of a `PermuteFields` for a pack of loads, unless its fields are in place.
  std::optional<std::int64_t> permutation_of(const Pack& pack) const;
  RecipeId recipe_of(int index);
  RecipeId add_recipe(const Pack& pack);

  Plan& plan_;
  const Target& target_;
  Deriver derive_;
  ir::Values phis_;
  int fields_;
  int root_;
  RecipeId reduction_ = RecipeId::none;
  std::vector<RecipeId> recipes_;  // For each pack.
};

}  // namespace lanewise::vplan
