#include "opt/loops/split_at_borders.h"

#include <bit>

#include "opt/loops/borders.h"
#include "opt/loops/rewriter.h"
#include "opt/scalar/eliminate_loads.h"

namespace lanewise::opt {
namespace {

using analysis::Polynomial;
using ir::Op;
using ir::Values;

constexpr int kLargestWithBorders = 800;  // Instructions.
constexpr int kMostBorderCopies = 3;
/// A loop that is known to be shorter has no interior to speak of.
constexpr std::int64_t kFewestTripsWithBorders = 24;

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
    copy_unless_within(borders.assumed_moderate, WindowSolver::kModerate, loop, values);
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
      part_ = &replacements;
      const Values next = copy_iteration(loop, values, Test::Stay);
      part_ = nullptr;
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
    if (part_ == nullptr || !part_->contains(value)) return Copier::translate(value);
    const Polynomial& replacement = part_->at(value);
    return source_[value].type.is_bool() ? builder_.boolean(replacement.constant != 0) : emit(replacement);
  }

  const Replacements* part_ = nullptr;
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
    growth_ += kMostBorderCopies * size_of(analyses_, loop);
    chosen_.push_back(std::move(*borders));
  }

  std::optional<Borders> borders_of(LoopId id) {
    const analysis::Loop& loop = analyses_.loops[id];
    if (analyses_.function[loop.header].cold || loop.blocks.size() > kLargestWithBorders) return std::nullopt;
    if (!analyses_.dominators.reachable(loop.header) || !upward_guard(analyses_, id)) return std::nullopt;
    if (analyses_.trip_counts[id]->constant.value_or(kFewestTripsWithBorders) < kFewestTripsWithBorders)
      return std::nullopt;
    const auto stores = [&](LoopId other) { return stores_in_each_iteration(other); };
    if (std::ranges::any_of(loop.children, stores)) return std::nullopt;
    const int size = size_of(analyses_, id);
    if (size > kLargestWithBorders || growth_ + kMostBorderCopies * size > kMostGrowth) return std::nullopt;

    std::optional<Borders> borders = find_borders(analyses_, id);
    if (!borders || loop.parent == LoopId::none || stores(id)) return borders;
    // The loop around may give the lanes, and they should agree on this one's parts.
    const auto is_shared = [&](const Limit& limit) {
      return analyses_.evolution.is_invariant(limit.product, loop.parent);
    };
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

std::vector<Borders> choose_loops(Kernel& kernel) { return Chooser(kernel).run(); }

/// Whether a loop compares its counter with an element that it reads again in each iteration, as in `j >= weight[i]`.
bool compares_counter_with_element(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  const ir::Function& function = kernel.function();
  for (BlockId block : function.order) {
    const LoopId loop = analyses.loops.innermost(block);
    if (loop == LoopId::none) continue;
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& test = function[value];
      if ((test.op != Op::SLt && test.op != Op::SLe) || function[test.args[0]].type != ir::kI64) continue;
      bool has_counter = false;
      bool has_element = false;
      const analysis::Polynomial gap =
          analyses.evolution.polynomial(test.args[0]) - analyses.evolution.polynomial(test.args[1]);
      for (const analysis::Term& term : gap.terms) {
        const ValueId atom = term.factors[0];
        const ValueId load = ir::is_extension(function[atom].op) ? function[atom].args[0] : atom;
        has_counter |= analyses.evolution.carrier(atom) == loop;
        has_element |= function[load].op == Op::Load && !analyses.evolution.is_invariant(load, loop) &&
                       analyses.evolution.is_invariant(function[load].args[1], loop);
      }
      if (has_counter && has_element) return true;
    }
  }
  return false;
}

}  // namespace

void split_at_borders(Kernel& kernel) {
  if (compares_counter_with_element(kernel)) eliminate_loads(kernel);
  rewrite_loops<BorderSplitter>(kernel, choose_loops);
}

}  // namespace lanewise::opt
