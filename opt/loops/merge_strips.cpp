#include "opt/loops/merge_strips.h"

#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using analysis::Polynomial;
using ir::Op;
using ir::Values;

constexpr std::int64_t kLongestStrip = 1 << 20;
constexpr int kExactBits = 58;

/// The merged counter is the inner one plus `scale` times the outer one.
struct Strips {
  LoopId loop;
  LoopId inner;
  std::int64_t length = 0;
  std::int64_t scale = 0;
  Polynomial first;               // The merged counter's first value.
  std::optional<Polynomial> end;  // At which the last strip is cut short.
  bool reaches_end = false;       // There are enough strips to get there.
  Values positions;               // What the body reads of the two counters. Each follows from the merged one.
};

class StripFinder {
 public:
  StripFinder(const analysis::Analyses& analyses, LoopId outer)
      : analyses_(analyses),
        function_(analyses.function),
        strips_{.loop = outer, .inner = analyses.loops[outer].children[0]},
        outer_(*analyses.evolution.guard(outer)),
        inner_(*analyses.evolution.guard(strips_.inner)) {}

  std::optional<Strips> run() {
    if (inner_.step != 1 || !find_range() || !is_perfect() || !passes_phis_through() || !find_positions())
      return std::nullopt;
    return std::move(strips_);
  }

 private:
  bool is_exact(const Polynomial& polynomial) const {
    const std::optional<analysis::Interval> range = analyses_.ranges.of(polynomial);
    return range && range->fits_signed(kExactBits);
  }
  bool is_invariant(const Polynomial& polynomial) const {
    return analyses_.evolution.is_invariant(polynomial, strips_.loop);
  }

  bool find_range() {
    const ir::Inst& bound = function_[inner_.bound];
    if (bound.op != Op::SMin) return find_range(inner_.bound, ValueId::none);
    return find_range(bound.args[0], bound.args[1]) || find_range(bound.args[1], bound.args[0]);
  }

  /// A strip ends at `full_end`, or at `cut` if there is one and it comes sooner.
  bool find_range(ValueId full_end, ValueId cut) {
    const Polynomial counter = Polynomial::atom(outer_.counter);
    const Polynomial start = analyses_.evolution.polynomial(inner_.start);
    const std::int64_t length = (analyses_.evolution.polynomial(full_end) - start).as_constant().value_or(0);
    if (length < 2 || length > kLongestStrip || length % outer_.step != 0 || !is_exact(start)) return false;
    const std::int64_t slope = start.coefficient_of(outer_.counter);
    strips_.length = length;
    strips_.scale = length / outer_.step - slope;
    strips_.first = Polynomial(start).add(counter, -slope).add(Polynomial::atom(outer_.start), length / outer_.step);
    const auto is_exact_scaled = [&](ValueId end) {
      return is_exact(Polynomial{}.add(Polynomial::atom(end), length / outer_.step));
    };
    if (!is_invariant(strips_.first) || !is_exact(strips_.first) || !is_exact_scaled(outer_.start) ||
        !is_exact_scaled(outer_.bound))
      return false;
    if (cut == ValueId::none) return true;
    strips_.end = analyses_.evolution.polynomial(cut);
    if (!is_exact(*strips_.end)) return false;
    if (!is_invariant(strips_.end->add(counter, strips_.scale)) || !is_exact(*strips_.end)) return false;
    const Polynomial distance = analyses_.evolution.polynomial(outer_.bound) - Polynomial::atom(outer_.start);
    const Polynomial spare = Polynomial(strips_.first).add(distance, length / outer_.step) - *strips_.end;
    strips_.reaches_end = !spare.wrapped && spare.as_constant() >= 0;
    return true;
  }

  /// Whether the outer loop does nothing of its own, and each exit from the inner one's body leaves both.
  bool is_perfect() const {
    const analysis::Loops& loops = analyses_.loops;
    for (BlockId id : loops[strips_.loop].blocks) {
      const ir::Block& block = function_[id];
      const bool is_header = id == loops[strips_.loop].header || id == loops[strips_.inner].header;
      if (!is_header && loops.contains(strips_.inner, id)) {
        const auto breaks = [&](BlockId target) { return loops.innermost(target) == strips_.loop; };
        if (std::ranges::any_of(block.successors(), breaks)) return false;
        continue;
      }
      if (!is_header && block.terminator != ir::Terminator::Jump) return false;
      for (ValueId value : function_.insts_of(id)) {
        if (!ir::has(function_[value].op, ir::kPure) && !(is_header && function_[value].op == Op::Phi)) return false;
      }
    }
    return true;
  }

  /// Whether the outer loop only hands each variable back to the inner one.
  bool passes_phis_through() const {
    const Values outer = phis_of(function_, analyses_.loops[strips_.loop].header);
    // What follows an exit from the body might read a variable as it was when the strip began.
    if (outer.size() > 1 && !sole_exit(analyses_, strips_.inner)) return false;
    const auto is_passed = [&](ValueId phi) {
      const ValueId next = function_[phi].args[1];
      return phi == outer_.counter || (analyses_.evolution.carrier(next) == strips_.inner && next != inner_.counter &&
                                       function_[next].args[0] == phi);
    };
    return outer.size() == phis_of(function_, analyses_.loops[strips_.inner].header).size() &&
           std::ranges::all_of(outer, is_passed);
  }

  bool find_positions() {
    const BlockId header = analyses_.loops[strips_.inner].header;
    for (BlockId block : analyses_.loops[strips_.inner].blocks) {
      const ValueId condition = function_[block].condition;
      if (block != header && function_[block].terminator == ir::Terminator::Branch && !add_use(condition)) return false;
      for (ValueId value : function_.insts_of(block)) {
        const ir::Inst& inst = function_[value];
        if (value == inner_.counter || value == function_[header].condition || is_linear_in_counters(value)) continue;
        const auto operands = function_.args(inst).subspan(block == header && inst.op == Op::Phi ? 1 : 0);
        if (!std::ranges::all_of(operands, [&](ValueId operand) { return add_use(operand); })) return false;
      }
    }
    return true;
  }

  bool is_linear_in_counters(ValueId value) const {
    if (!function_[value].type.is_integer() || function_[value].op == Op::Subscript) return false;
    Polynomial rest = analyses_.evolution.polynomial(value);
    for (ValueId counter : {outer_.counter, inner_.counter})
      rest.add(Polynomial::atom(counter), -rest.coefficient_of(counter));
    return is_invariant(rest);
  }

  /// Says whether the body may use the value without knowing which strip it is in.
  bool add_use(ValueId value) {
    if (analyses_.evolution.is_invariant(value, strips_.loop) || strips_.positions.contains(value)) return true;
    if (!is_linear_in_counters(value)) return !analyses_.evolution.is_invariant(value, strips_.inner);
    const Polynomial position = analyses_.evolution.polynomial(value);
    strips_.positions.push_back(value);
    std::int64_t expected = 0;
    return !__builtin_mul_overflow(position.coefficient_of(inner_.counter), strips_.scale, &expected) &&
           position.coefficient_of(outer_.counter) == expected;
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  Strips strips_;
  analysis::Guard outer_;
  analysis::Guard inner_;
};

class StripMerger : public RewriterOf<Strips> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Strips& strips, Values initial) override {
    const analysis::Guard outer = *analyses_.evolution.guard(strips.loop);
    const std::size_t counter = phi_index(outer.counter);
    const ValueId count = emit_trips(strips.loop);
    const ValueId first = emit(strips.first);
    ValueId end = builder_.binary(Op::Add, first, builder_.binary(Op::Mul, count, strips.length));
    if (strips.end) end = strips.reaches_end ? emit(*strips.end) : builder_.binary(Op::SMin, end, emit(*strips.end));

    // The two counters are needed only by what follows an exit.
    const auto outer_counter = [&](ValueId strip) {
      return builder_.binary(Op::Add, mapped(outer.start), builder_.binary(Op::Mul, strip, outer.step));
    };
    const std::size_t header = builder_.function().order.size();
    initial[counter] = first;
    strips_ = &strips;
    Values last = count_up(strips.loop, initial, end, [&](Values values) {
      merged_ = values[counter];
      values[counter] =
          outer_counter(builder_.binary(Op::UDiv, builder_.binary(Op::Sub, merged_, first), strips.length));
      Values next = copy_iteration(strips.loop, values, Test::Stay);
      if (builder_.reachable()) next[counter] = builder_.binary(Op::Add, merged_, 1);
      return next;
    });
    strips_ = nullptr;
    builder_.function()[builder_.function().order[header]].source_loop =
        source_[analyses_.loops[strips.inner].header].source_loop;
    last[counter] = outer_counter(count);
    leave(strips.loop, last);
  }

  /// Each iteration of the merged loop runs one of the inner loop.
  void copy_unchanged(LoopId loop, Values initial) override {
    if (strips_ == nullptr || loop != strips_->inner) {
      RewriterOf::copy_unchanged(loop, initial);
      return;
    }
    const ValueId outer = analyses_.evolution.guard(strips_->loop)->counter;
    const ValueId inner = analyses_.evolution.guard(loop)->counter;
    initial[phi_index(inner)] =
        builder_.binary(Op::Sub, merged_, builder_.binary(Op::Mul, mapped(outer), strips_->scale));
    for (ValueId value : strips_->positions) {
      Polynomial rest = analyses_.evolution.polynomial(value);
      const std::int64_t stride = rest.coefficient_of(inner);
      rest.add(Polynomial::atom(inner), -stride).add(Polynomial::atom(outer), -rest.coefficient_of(outer));
      const ValueId position = builder_.binary(Op::Add, emit(rest), builder_.binary(Op::Mul, merged_, stride));
      replace(value, builder_.resize(source_[value].type, position, /*is_signed=*/true));
    }
    const Values next = copy_iteration(loop, initial, Test::Stay);
    leave(loop, next);
  }

  const Strips* strips_ = nullptr;
  ValueId merged_ = ValueId::none;
};

std::vector<Strips> find_strips(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Strips> found;
  for (LoopId id : analyses.loops.all().ids()) {
    const analysis::Loop& loop = analyses.loops[id];
    if (loop.children.size() != 1 || !upward_guard(analyses, id) || !upward_guard(analyses, loop.children[0])) continue;
    const auto holds_loop = [&](const Strips& strips) { return analyses.loops.contains(strips.loop, loop.header); };
    if (!analyses.dominators.reachable(loop.header) || std::ranges::any_of(found, holds_loop)) continue;
    if (std::optional<Strips> strips = StripFinder(analyses, id).run()) found.push_back(std::move(*strips));
  }
  return found;
}

}  // namespace

void merge_strips(Kernel& kernel) { rewrite_loops<StripMerger>(kernel, find_strips); }

}  // namespace lanewise::opt
