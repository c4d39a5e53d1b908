#include "opt/loops/rewriter.h"

namespace lanewise::opt {

using ir::Op;

int size_of(const analysis::Analyses& analyses, LoopId loop) {
  int size = 0;
  for (BlockId block : analyses.loops[loop].blocks) {
    ++size;
    for ([[maybe_unused]] ValueId value : analyses.function.insts_of(block)) ++size;
  }
  return size;
}

std::optional<analysis::Guard> upward_guard(const analysis::Analyses& analyses, LoopId loop) {
  if (!analyses.trip_counts[loop]) return std::nullopt;
  const analysis::Guard guard = *analyses.evolution.guard(loop);
  const bool is_plain = guard.is_signed && !guard.inclusive && analyses.function[guard.counter].type == ir::kI64;
  return is_plain && guard.step > 0 ? std::optional(guard) : std::nullopt;
}

void LoopRewriter::copy_unless(ValueId condition, LoopId loop, const ir::Values& initial, bool is_rare) {
  if (builder_.outcome(condition) == true) return;
  ir::Join holds(builder_);
  holds.arrive_if(condition, {}, is_rare);
  if (builder_.reachable()) Copier::copy_loop(loop, initial);
  holds.start();
}

void LoopRewriter::leave(LoopId loop, const ir::Values& values) {
  if (builder_.reachable()) copy_iteration(loop, values, Test::Leave);
}

ValueId LoopRewriter::emit(const analysis::Polynomial& polynomial, ir::Type type) {
  struct Product {
    ValueId value;
    std::int64_t coefficient;
  };
  ir::SmallVector<Product> products;
  for (const analysis::Term& term : polynomial.terms) {
    ValueId product = builder_.constant(type, 1);
    for (ValueId factor : term.factors) {
      if (factor == ValueId::none) break;
      product = builder_.binary(Op::Mul, product, builder_.resize(type, mapped(factor), /*is_signed=*/true));
    }
    products.push_back({product, term.coefficient});
  }
  std::ranges::stable_sort(products, {}, [&](const Product& each) { return builder_.loop_depth_of(each.value); });
  ValueId sum = builder_.constant(type, 0);
  for (const auto [value, coefficient] : products) {
    sum = coefficient == -1 ? builder_.binary(Op::Sub, sum, value)
                            : builder_.binary(Op::Add, sum, builder_.binary(Op::Mul, value, coefficient));
  }
  return builder_.binary(Op::Add, sum, polynomial.constant);
}

ValueId LoopRewriter::is_within(ValueId value, analysis::Interval interval) {
  return builder_.binary(Op::ULe, builder_.binary(Op::Sub, value, interval.low), interval.high - interval.low);
}

ir::Values LoopRewriter::with_inductions_after(LoopId loop, const ir::Values& initial, ValueId iterations,
                                               ir::Values values) {
  const ir::Values phis = phis_of(source_, analyses_.loops[loop].header);
  for (std::size_t k = 0; k < phis.size(); ++k) {
    const std::optional<analysis::Induction> induction = analyses_.evolution.induction(phis[k]);
    if (!induction) continue;
    const ir::Type type = source_[phis[k]].type;
    const ValueId steps = builder_.resize(type, iterations, /*is_signed=*/false);
    values[k] = builder_.binary(Op::Add, initial[k], builder_.binary(Op::Mul, steps, emit(induction->step, type)));
  }
  return values;
}

std::size_t LoopRewriter::phi_index(ValueId phi) const {
  const ir::Values phis = phis_of(source_, source_[phi].block);
  return std::ranges::find(phis, phi) - phis.begin();
}

void LoopRewriter::note(LoopId loop, Rewrite rewrite) {
  const RewrittenLoop entry{source_[analyses_.loops[loop].header].source_loop, rewrite};
  if (entry.source_loop >= 0 && std::ranges::count(history_.rewritten, entry) == 0) history_.rewritten.push_back(entry);
}

}  // namespace lanewise::opt
