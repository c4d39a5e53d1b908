#include "opt/loops/split_at_borders.h"

#include <bit>

#include "opt/loops/borders.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using analysis::Polynomial;
using ir::Op;
using ir::Values;

constexpr int kLargestLoop = 800;  // Instructions.
constexpr int kMostCopies = 3;
/// A loop that is known to be shorter has no interior to speak of.
constexpr std::int64_t kFewestTrips = 24;

class BorderSplitter : public RewriterOf<Borders> {
 public:
  using RewriterOf::RewriterOf;

 private:
  /// Where the interior starts or ends.
  struct End {
    ValueId value;
    std::optional<std::int64_t> border;  // How many of the counter's values lie outside, at most.
  };

  void rewrite(const Borders& borders, Values values) override {
    const LoopId loop = borders.loop;
    note(loop, Rewrite::SplitAtBorders);
    set_aside_extremes(borders, values);
    if (!builder_.reachable()) return;
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    const std::size_t counter = counter_index(loop);
    const ValueId bound = mapped(guard.bound);
    const End first = end_of_interior(borders, guard.start, /*is_lower=*/true);
    const End last = end_of_interior(borders, guard.bound, /*is_lower=*/false);

    const ValueId end_of_head = first.border == 1 ? bound : builder_.binary(Op::SMin, first.value, bound);
    values = copy_part(loop, values, end_of_head, first.border, borders.head);
    // If the head fell short of this, nothing more runs. It tells the prover more than the head's counter does.
    if (guard.step == 1) values[counter] = first.value;
    values = copy_part(loop, values, last.value, std::nullopt, borders.interior);
    values = copy_part(loop, values, bound, last.border, borders.tail);
    if (guard.step == 1) values[counter] = builder_.binary(Op::SMax, mapped(guard.start), bound);
    leave(loop, values);
  }

  /// With values so large that the limits might overflow, the loop runs as it was written.
  void set_aside_extremes(const Borders& borders, const Values& initial) {
    ValueId are_moderate = builder_.boolean(true);
    for (ValueId value : borders.assumed_moderate) {
      const ValueId is_moderate = is_within(mapped(value), {-WindowSolver::kModerate, WindowSolver::kModerate});
      are_moderate = builder_.binary(Op::And, are_moderate, is_moderate);
    }
    copy_unless(are_moderate, borders.loop, initial, /*is_rare=*/true);
  }

  /// The strictest of one kind of limits and of the range's own `end`.
  End end_of_interior(const Borders& borders, ValueId end, bool is_lower) {
    // The polynomial of an unbounded end may have overflowed, and then says nothing of its order.
    Polynomial written = analyses_.evolution.polynomial(end);
    if (!analyses_.ranges.of(written)) written = Polynomial::atom(end);
    End result{mapped(end), 0};
    Values others;
    for (const Limit& limit : borders.limits) {
      if (limit.is_lower != is_lower) continue;
      const Polynomial gap = is_lower ? limit.product - written : written - limit.product;
      if (limit.scale != 1 || !gap.as_constant()) {
        others.push_back(emit_limit(limit));
      } else if (gap.constant > result.border) {
        result = {emit_limit(limit), gap.constant};
      }
    }
    for (ValueId other : others) result = {builder_.binary(is_lower ? Op::SMax : Op::SMin, result.value, other)};
    return result;
  }

  /// The quotient, rounded up.
  ValueId emit_limit(const Limit& limit) {
    const ValueId product = emit(limit.product);
    const ValueId raised = builder_.binary(Op::Add, product, limit.scale - 1);
    const auto scale = static_cast<std::uint64_t>(limit.scale);
    if (std::has_single_bit(scale)) return builder_.binary(Op::AShr, raised, std::countr_zero(scale));
    const ValueId dividend = builder_.select(builder_.binary(Op::SLt, product, 0), product, raised);
    return builder_.binary(Op::SDiv, dividend, limit.scale);
  }

  /// Runs the iterations up to `end`, of which there are at most `most`.
  Values copy_part(LoopId loop, const Values& initial, ValueId end, std::optional<std::int64_t> most,
                   const Replacements& replacements) {
    if (most == 0 || !builder_.reachable()) return initial;
    const auto iteration = [&](const Values& values) {
      replacements_ = &replacements;
      const Values next = copy_iteration(loop, values, Test::Stay);
      replacements_ = nullptr;
      return next;
    };
    if (most != 1) return count_up(loop, initial, end, iteration);
    ir::Join done(builder_);
    done.arrive_if(builder_.binary(Op::SLe, end, initial[counter_index(loop)]), initial);
    if (builder_.reachable()) done.arrive(iteration(initial));
    const Values last = done.start();
    return builder_.reachable() ? last : initial;
  }

  ValueId translate(ValueId value) override {
    if (replacements_ == nullptr || !replacements_->contains(value)) return Copier::translate(value);
    const Polynomial& replacement = replacements_->at(value);
    return source_[value].type.is_bool() ? builder_.boolean(replacement.constant != 0) : emit(replacement);
  }

  const Replacements* replacements_ = nullptr;
};

class Chooser {
 public:
  explicit Chooser(Kernel& kernel)
      : kernel_(kernel), analyses_(kernel.analyses()), has_candidates_(analyses_.loops.all().size()) {}

  std::vector<Borders> run() {
    const analysis::Loops& loops = analyses_.loops;
    for (BlockId block : analyses_.function.order) {
      LoopId loop = loops.innermost(block);
      if (loop == LoopId::none || has_candidates_[loop] != 0 || !has_candidate(block)) continue;
      for (; loop != LoopId::none; loop = loops[loop].parent) has_candidates_[loop] = 1;
    }
    for (LoopId loop : loops.all().ids()) {
      if (loops[loop].parent == LoopId::none) visit(loop);
    }
    return std::move(chosen_);
  }

 private:
  bool has_candidate(BlockId block) const {
    LoopId nest = analyses_.loops.innermost(block);
    while (analyses_.loops[nest].parent != LoopId::none) nest = analyses_.loops[nest].parent;
    for (ValueId value : analyses_.function.insts_of(block)) {
      if (may_mark_border(analyses_, nest, value)) return true;
    }
    return false;
  }

  void visit(LoopId loop) {
    if (has_candidates_[loop] == 0) return;
    std::optional<Borders> borders = borders_of(loop);
    if (!borders || std::ranges::none_of(borders->limits, &Limit::has_window)) {
      const std::size_t before = chosen_.size();
      for (LoopId child : analyses_.loops[loop].children) visit(child);
      if (!borders || chosen_.size() > before) return;
    }
    growth_ += kMostCopies * size_of(analyses_, loop);
    chosen_.push_back(std::move(*borders));
  }

  std::optional<Borders> borders_of(LoopId id) {
    const analysis::Loop& loop = analyses_.loops[id];
    if (analyses_.function[loop.header].cold || loop.blocks.size() > kLargestLoop) return std::nullopt;
    if (!analyses_.dominators.reachable(loop.header) || !upward_guard(analyses_, id)) return std::nullopt;
    if (analyses_.trip_counts[id]->constant.value_or(kFewestTrips) < kFewestTrips) return std::nullopt;
    const auto stores = [&](LoopId other) { return stores_in_each_iteration(other); };
    if (std::ranges::any_of(loop.children, stores)) return std::nullopt;
    const int size = size_of(analyses_, id);
    if (size > kLargestLoop || growth_ + kMostCopies * size > kMostGrowth) return std::nullopt;

    std::optional<Borders> borders = find_borders(analyses_, id);
    if (!borders || loop.parent == LoopId::none || stores(id)) return borders;
    // The loop around may give the lanes, and they should agree on this one's parts.
    const auto is_shared = [&](const Limit& limit) { return analyses_.evolution.is_invariant(limit.product, loop.parent); };
    return std::ranges::all_of(borders->limits, is_shared) ? borders : std::nullopt;
  }

  /// Whether it stores to more than the elements in which it accumulates.
  bool stores_in_each_iteration(LoopId loop) {
    return std::ranges::any_of(kernel_.accesses().of(loop), [&](ValueId access) {
      const ir::Inst& inst = analyses_.function[access];
      return inst.op == Op::Store && !analyses_.evolution.is_invariant(inst.args[1], loop);
    });
  }

  Kernel& kernel_;
  const analysis::Analyses& analyses_;
  ir::Table<LoopId, std::uint8_t> has_candidates_;
  std::vector<Borders> chosen_;
  int growth_ = 0;
};

}  // namespace

void split_at_borders(Kernel& kernel) { rewrite_loops<BorderSplitter>(kernel, Chooser(kernel).run()); }

}  // namespace lanewise::opt
