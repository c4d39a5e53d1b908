#include "vplan/cost/choose_nests.h"

#include <limits>

#include "opt/nests/propose.h"
#include "opt/nests/reshape.h"
#include "vplan/cost/choose_loops.h"

namespace lanewise::vplan {
namespace {

/// More copies take more code and general registers, and leave more iterations over, so the fewest copies that come
/// this close to the lowest price win.
constexpr float kTolerance = 1.1F;

opt::Reshaping forced_alternative(const opt::Proposal& proposal, int lanes) {
  opt::Reshaping chosen = proposal.alternatives[0];
  for (const opt::Reshaping& alternative : proposal.alternatives) {
    if (lanes == 0 || alternative.kind != opt::Reshaping::Kind::Unroll || alternative.copies <= lanes)
      chosen = alternative;
  }
  return chosen;
}

float trips_at_depth(opt::Kernel& kernel, int depth) {
  const analysis::Analyses& analyses = kernel.analyses();
  for (analysis::LoopId loop : analyses.loops.all().ids()) {
    if (analyses.loops[loop].depth == depth) return std::max(expected_trips(analyses, loop), 1.0F);
  }
  return 1;
}

opt::Reshaping cheapest_alternative(opt::Kernel& kernel, const opt::Proposal& proposal, const Target& target,
                                    const Options& options) {
  const std::int32_t source_loop = kernel.function()[kernel.analyses().loops[proposal.loop].header].source_loop;
  const Options trial_options{.verify = options.verify};
  std::vector<opt::PricedReshaping>& priced = kernel.history.priced;
  float lowest = std::numeric_limits<float>::infinity();
  const auto is_dear = [&](const opt::PricedReshaping& each) { return each.cycles > kTolerance * lowest; };
  const std::size_t first = priced.size();
  float trips_as_written = 1;
  for (const opt::Reshaping& alternative : proposal.alternatives) {
    opt::Kernel trial(opt::reshaped_nest(kernel, proposal.nest, {proposal.loop, alternative}));
    if (options.verify) trial.verify();
    // A loop is taken to be shorter once it lies in another.
    const bool is_moved_in = alternative.kind == opt::Reshaping::Kind::Interchange;
    const float trips = trips_at_depth(trial, is_moved_in ? 2 : 1);
    if (!is_moved_in) trips_as_written = trips;
    priced.push_back(
        {source_loop, alternative, Choices(trial, target, trial_options).cycles() * trips_as_written / trips});
    lowest = std::min(lowest, priced.back().cycles);
    // Where copies lose, more copies lose more.
    if (is_dear(priced.back())) break;
  }
  opt::PricedReshaping& chosen = *std::ranges::find_if_not(std::span(priced).subspan(first), is_dear);
  chosen.is_chosen = true;
  return chosen.reshaping;
}

}  // namespace

void reshape_nests(opt::Kernel& kernel, const Target& target, const Options& options) {
  if (!target.vectorizes || options.force_lanes == 1) return;
  const bool is_forced = options.force_lanes != 0 || options.force_unroll != 0 || options.force_depth != 0;
  std::vector<opt::LoopReshaping> chosen;
  for (const opt::Proposal& proposal : opt::propose_reshapings(kernel, target.vector_bytes)) {
    opt::Reshaping reshaping = proposal.alternatives[0];
    // A forced depth names a loop of the nest as it stands.
    const bool moves_loops = proposal.alternatives.back().kind == opt::Reshaping::Kind::Interchange;
    if (proposal.alternatives.size() > 1 && !(moves_loops && options.force_depth != 0)) {
      reshaping = is_forced ? forced_alternative(proposal, options.force_lanes)
                            : cheapest_alternative(kernel, proposal, target, options);
    }
    if (reshaping.kind != opt::Reshaping::Kind::None) chosen.push_back({proposal.loop, reshaping});
  }
  opt::reshape(kernel, chosen);
}

}  // namespace lanewise::vplan
