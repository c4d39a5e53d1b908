#include "vplan/cost/scalar_chains.h"

namespace lanewise::vplan {

using ir::ValueId;

void ScalarChains::add(ValueId value, float latency) {
  links_.push_back({value, latency});
  first_ = std::min(first_, ir::index_of(value));
  end_ = std::max(end_, ir::index_of(value) + 1);
}

void ScalarChains::wait_for(Link& link, std::span<const ValueId> conditions) {
  link.first_condition = static_cast<std::uint16_t>(conditions_.size());
  link.condition_count = static_cast<std::uint16_t>(conditions.size());
  conditions_.append(conditions);
}

float ScalarChains::depth_of(ValueId value, const Depths& depths) const {
  return ir::index_of(value) - first_ < depths.size() ? depths[ir::index_of(value) - first_] : -1;
}

ScalarChains::Depths ScalarChains::depths_from(const ir::Values& phis) const {
  Depths depths(links_.empty() ? 0 : end_ - first_, -1);
  for (const Link& link : links_) {
    float& own = depths[ir::index_of(link.value) - first_];
    if (analyses_->evolution.carrier(link.value) == loop_) {
      if (phis.contains(link.value)) own = 0;
      continue;
    }
    const auto follow = [&](ValueId arg) {
      if (const float depth = depth_of(arg, depths); depth >= 0) own = std::max(own, depth + link.latency);
    };
    std::ranges::for_each(analyses_->function.args(link.value), follow);
    std::ranges::for_each(std::span(conditions_).subspan(link.first_condition, link.condition_count), follow);
  }
  return depths;
}

float ScalarChains::cycle_of(const ir::Values& phis) const {
  const Depths depths = depths_from(phis);
  float longest = 0;
  for (ValueId phi : phis) longest = std::max(longest, depth_of(analyses_->function[phi].args[1], depths));
  return longest;
}

ir::Values ScalarChains::followers_of(ValueId phi) const {
  const Depths depths = depths_from({phi});
  ir::Values followers;
  for (const Link& link : links_) {
    if (depth_of(link.value, depths) >= 0) followers.push_back(link.value);
  }
  return followers;
}

}  // namespace lanewise::vplan
