#include "opt/loops/reroll_terms.h"

#include "opt/loops/moves.h"
#include "opt/loops/repeats.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

constexpr int kLargestWithTerms = 600;  // Instructions.

class TermReroller : public RewriterOf<Repeats> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Repeats& repeats, Values initial) override {
    const LoopId loop = repeats.loop;
    note(loop, Rewrite::Rerolled);
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    copy_unless_within({guard.start, guard.bound}, kModerate, loop, initial);
    if (!builder_.reachable()) return;
    const Values phis = phis_of(source_, analyses_.loops[loop].header);
    for (std::size_t k = 0; k < phis.size(); ++k) set_copy(phis[k], initial[k]);

    const std::size_t counter = phi_index(guard.counter);
    const ValueId groups = emit_groups(loop);
    Values first = initial;
    first[counter] = builder_.i64(0);
    ir::Join met_exit(builder_);
    repeats_ = &repeats;
    const Values last = count_up(loop, first, builder_.binary(Op::Mul, groups, repeats.copies), [&](Values values) {
      element_ = values[counter];
      emit_element(values, met_exit);
      values[counter] = builder_.binary(Op::Add, element_, 1);
      return values;
    });
    leave(loop, with_inductions_after(loop, initial, builder_.binary(Op::SMax, groups, 0), last));

    const Values element = met_exit.start();
    if (!builder_.reachable()) return;
    const ValueId iterations = builder_.binary(Op::UDiv, element[0], repeats.copies);
    const Values never = copy_iteration(loop, with_inductions_after(loop, initial, iterations, initial), Test::Stay);
    leave(loop, never);
  }

  /// Updates the reductions among `values`.
  void emit_element(Values& values, ir::Join& met_exit) {
    emitted_.clear();
    for (const Repeats::Condition& exit : repeats_->exits) met_exit.arrive_if(holds(exit), std::array{element_});
    for (ValueId store : repeats_->stores) at_element(store);
    for (const Repeats::Term& term : repeats_->terms) {
      ValueId& total = values[phi_index(term.phi)];
      Values operands;
      if (term.operands.size() == 1) operands.push_back(total);
      for (ValueId operand : term.operands) operands.push_back(at_element(operand));
      if (term.operands.size() > 1) operands.push_back(total);
      const ValueId folded = emit_like(term.fold, operands);
      total = term.condition.value == ValueId::none ? folded : builder_.select(holds(term.condition), folded, total);
    }
  }

  ValueId holds(Repeats::Condition condition) {
    const ValueId value = at_element(condition.value);
    return condition.outcome ? value : builder_.unary(Op::Not, value);
  }

  /// Emits a value of the first copy, and all that it needs, as they are for the present element.
  ValueId at_element(ValueId value) {
    if (analyses_.evolution.is_invariant(value, repeats_->loop)) return mapped(value);
    if (const auto found = emitted_.find(value); found != emitted_.end()) return found->second;
    const ir::Type type = source_[value].type;
    if (const std::optional<std::int64_t> stride = position_stride(analyses_, repeats_->loop, value)) {
      const ValueId offset =
          builder_.binary(Op::Mul, builder_.resize(type, element_, /*is_signed=*/false), *stride / repeats_->copies);
      return emitted_[value] = builder_.binary(Op::Add, offset, emit(analyses_.evolution.polynomial(value), type));
    }
    Values operands = as_select(analyses_, value);
    const bool is_choice = !operands.empty();
    if (!is_choice) operands = Values(source_.args(value));
    for (ValueId& operand : operands) operand = at_element(operand);
    const ValueId result =
        is_choice ? builder_.select(operands[0], operands[1], operands[2]) : emit_like(value, operands);
    return emitted_[value] = result;
  }

  ValueId emit_like(ValueId model, const Values& operands) {
    ir::Inst inst = source_[model];
    builder_.function().set_args(inst, operands);
    builder_.set_line(inst.line);
    return builder_.emit(inst);
  }

  const Repeats* repeats_ = nullptr;
  ValueId element_ = ValueId::none;  // Counted from 0.
  std::unordered_map<ValueId, ValueId> emitted_;
};

std::vector<Repeats> find_loops_of_terms(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Repeats> found;
  int growth = 0;
  for (LoopId id : analyses.loops.all().ids()) {
    const analysis::Loop& loop = analyses.loops[id];
    if (!loop.children.empty() || analyses.function[loop.header].cold || !upward_guard(analyses, id)) continue;
    const int size = size_of(analyses, id);
    if (size > kLargestWithTerms || growth > kMostGrowth || !analyses.dominators.reachable(loop.header)) continue;
    if (std::optional<Repeats> repeats = find_repeats(analyses, id)) {
      found.push_back(std::move(*repeats));
      growth += size;
    }
  }
  return found;
}

}  // namespace

void reroll_terms(Kernel& kernel) { rewrite_loops<TermReroller>(kernel, find_loops_of_terms); }

}  // namespace lanewise::opt
