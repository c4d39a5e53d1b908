#include "opt/loops/anchor_windows.h"

#include "opt/loops/rewriter.h"
#include "opt/loops/windows.h"

namespace lanewise::opt {
namespace {

using analysis::Polynomial;
using ir::Values;

constexpr int kLargestToAnchor = 800;  // Instructions.

/// A loop, and the loops in it that slide along with it.
struct Slider {
  LoopId loop;
  ir::SmallVector<LoopId> windows;
  Values assumed_moderate;
};

class Anchorer : public RewriterOf<Slider> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Slider& slider, Values initial) override {
    copy_unless_within(slider.assumed_moderate, WindowSolver::kModerate, slider.loop, initial);
    if (!builder_.reachable()) return;
    windows_ = slider.windows;
    Copier::copy_loop(slider.loop, initial);
    windows_ = {};
  }

  void copy_unchanged(LoopId loop, Values initial) override {
    if (windows_.contains(loop)) {
      copy_counting_from_zero(loop, initial);
    } else {
      RewriterOf::copy_unchanged(loop, initial);
    }
  }

  ir::SmallVector<LoopId> windows_;
};

/// The innermost loop that `window` slides along with, or none.
LoopId slider_of(const analysis::Analyses& analyses, LoopId window) {
  const std::optional<analysis::Guard> guard = upward_guard(analyses, window);
  if (!guard) return LoopId::none;
  LoopId outer = analyses.loops[window].parent;
  while (outer != LoopId::none && analyses.evolution.is_invariant(guard->start, outer))
    outer = analyses.loops[outer].parent;
  const bool keeps_length =
      outer != LoopId::none && analyses.evolution.is_invariant(analyses.trip_counts[window]->distance, outer);
  return keeps_length ? outer : LoopId::none;
}

/// Says whether the window's ends cannot overflow, if what it adds to the slider's assumptions is moderate.
bool has_exact_ends(const analysis::Analyses& analyses, LoopId window, Slider& slider) {
  const analysis::Guard guard = *analyses.evolution.guard(window);
  const WindowSolver solver(analyses, slider.loop);
  Values assumed = slider.assumed_moderate;
  for (ValueId end : {guard.start, guard.bound}) {
    const Polynomial polynomial = analyses.evolution.polynomial(end);
    const std::optional<analysis::Interval> range = analyses.ranges.of(polynomial);
    if (range && range->fits_signed(60)) continue;
    if (!solver.is_exact(polynomial, analyses.loops[window].preheader, assumed)) return false;
  }
  slider.assumed_moderate = assumed;
  return true;
}

std::vector<Slider> find_sliders(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  const analysis::Loops& loops = analyses.loops;
  std::vector<Slider> sliders;
  int growth = 0;
  // Inner loops come first, since the lanes are likelier to come from their sliders.
  for (std::size_t k = loops.all().size(); k-- > 0 && growth < kMostGrowth;) {
    const auto window = static_cast<LoopId>(k);
    const BlockId header = loops[window].header;
    if (loops[window].parent == LoopId::none || analyses.function[header].cold ||
        !analyses.dominators.reachable(header))
      continue;
    const LoopId outer = slider_of(analyses, window);
    if (outer == LoopId::none || loops[outer].blocks.size() > kLargestToAnchor) continue;
    const auto overlaps = [&](const Slider& other) {
      return loops.contains(outer, loops[other.loop].header) || loops.contains(other.loop, loops[outer].header);
    };
    auto slider = std::ranges::find_if(sliders, overlaps);
    if (slider == sliders.end()) {
      const int size = size_of(analyses, outer);
      growth += size;
      if (size > kLargestToAnchor) continue;
      slider = sliders.insert(slider, {outer});
    }
    if (slider->loop == outer && has_exact_ends(analyses, window, *slider)) slider->windows.push_back(window);
  }
  std::erase_if(sliders, [](const Slider& slider) { return slider.windows.empty(); });
  return sliders;
}

}  // namespace

void anchor_windows(Kernel& kernel) { rewrite_loops<Anchorer>(kernel, find_sliders); }

}  // namespace lanewise::opt
