#pragma once

#include <string>

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// The parts of a plan in words, a line for each thing, for the printers to lay out.
///
/// Values are numbered in the order of the plan, so that a change to one loop renumbers no other. Once there is a
/// skeleton, recipes are shown as its widest version does them, with their cycles in one of its steps.
class PlanText {
 public:
  explicit PlanText(const Candidate& candidate);

  const Plan& plan() const { return plan_; }
  std::string title_of(RegionId region) const;
  std::string lines_of(PlanBlockId block) const;
  std::string checks() const;
  std::string skeleton() const;
  std::string alternatives(bool is_chosen) const;

 private:
  std::string name_of(RecipeId id) const;
  std::string details_of(RecipeId id) const;
  std::string line_of(RecipeId id) const;
  std::string line_of(const Version& version) const;

  const Candidate& candidate_;
  const Plan& plan_;
  const Version* shown_ = nullptr;
  ir::Table<RecipeId, int> numbers_;
};

/// The version that runs most iterations.
const Version& widest_version(const Skeleton& skeleton);
/// "VF 8, UF 4".
std::string shape_of(int vf, int uf);
std::string cycles_text(float cycles);

}  // namespace lanewise::vplan
