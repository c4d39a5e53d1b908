#include "opt/nests/write_nests.h"

#include <map>

#include "opt/nests/notes.h"
#include "opt/nests/partial_sums.h"
#include "opt/nests/write_schedule.h"

namespace lanewise::opt::nests {
namespace {

using ir::Op;
using ir::Values;

class NestCopier : public Copier, StatementWriter {
 public:
  NestCopier(Kernel& kernel, ir::Builder& builder, std::span<const ScheduledNest> nests,
             std::optional<Workspace> workspace)
      : Copier(kernel.analyses(), builder),
        workspace_(workspace),
        starting_at_(analyses_.loops.all().size(), nullptr),
        is_scheduled_(analyses_.loops.all().size()) {
    for (const ScheduledNest& each : nests) {
      starting_at_[each.nest->loops[0].id] = &each;
      for (const analysis::NestLoop& loop : each.nest->loops) is_scheduled_[loop.id] = 1;
    }
  }

 private:
  void copy_loop(LoopId loop, Values initial) override {
    if (starting_at_[loop] == nullptr) {
      Copier::copy_loop(loop, initial);
      return;
    }
    const Nest& nest = *starting_at_[loop]->nest;
    Scope scope(nest, *this, builder_, workspace_);
    ValueId is_moderate = builder_.boolean(true);
    for (const auto [parameter, limit] : nest.assumptions) {
      const ValueId shifted = builder_.binary(Op::Add, scope.value_of(parameter), limit);
      is_moderate = builder_.binary(Op::And, is_moderate, builder_.binary(Op::ULe, shifted, 2 * limit));
    }
    Values results;
    if (nest.assumptions.empty()) {
      results = write_nest(scope, starting_at_[loop]->schedule, starting_at_[loop]->has_hints);
    } else {
      ir::Join usual(builder_);
      ir::Join done(builder_);
      usual.arrive_if(is_moderate, {}, /*rest_is_cold=*/true);
      done.arrive(write_nest(scope, source_schedule(nest), /*has_hints=*/false));
      usual.start();
      done.arrive(write_nest(scope, starting_at_[loop]->schedule, starting_at_[loop]->has_hints));
      results = done.start();
    }
    if (!builder_.reachable()) return;
    for (std::size_t k = 0; k < results.size(); ++k) set_copy(nest.results[k], results[k]);
    for (ValueId value : nest.derived) set_copy(value, copy_of(value));
    const auto& predecessors = source_[nest.exit].predecessors;
    const auto side =
        static_cast<std::size_t>(std::ranges::find(predecessors, nest.last_header) - predecessors.begin());
    Values inputs;
    for (ValueId phi : phis_of(source_, nest.exit)) inputs.push_back(phi_input(phi, source_.args(phi)[side], side));
    go_to(nest.exit, inputs);
  }

  /// Gives the nest's results.
  Values write_nest(Scope& scope, const Schedule& schedule, bool has_hints) {
    scope_ = &scope;
    write_schedule(scope, *this, schedule, has_hints);
    scope_ = nullptr;
    Values results;
    for (ValueId result : scope.nest.results) results.push_back(scope.value_of(result));
    return results;
  }

  void write(const analysis::Statement& statement) override {
    if (!builder_.reachable()) return;
    const Nest& nest = scope_->nest;
    for (ValueId input : statement.inputs) set_copy(input, input_for(input));
    if (!statement.blocks.empty())
      copy_run(statement.blocks, analyses_.loops.innermost(statement.blocks[0]), statement.end);
    if (!builder_.reachable()) return;
    for (const auto [variable, value] : statement.assignments) {
      if (!is_partial_sums(nest, value) || !is_expanded(value)) scope_->write(variable, mapped(value));
    }
  }

  void write_interleaved(const analysis::Statement& statement, int copies,
                         const std::function<void(int)>& enter) override {
    std::map<std::pair<ValueId, int>, ValueId> made;
    for (ValueId value : source_.insts_of(statement.blocks[0])) {
      const ir::Inst& inst = source_[value];
      for (int copy = 0; copy < copies; ++copy) {
        enter(copy);
        for (ValueId arg : source_.args(inst)) {
          if (scope_->nest[arg].role == Nest::Role::Outside) continue;
          const auto [known, is_input] = made.try_emplace({arg, copy});
          if (is_input) known->second = input_for(arg);
          set_copy(arg, known->second);
        }
        made[{value, copy}] = inst.op == Op::Phi ? mapped(inst.args[0]) : copy_of(value);
      }
    }
  }

  ValueId copy_of(ValueId value) {
    builder_.set_line(source_[value].line);
    builder_.set_fast((source_[value].flags & ir::kFast) != 0);
    const ValueId copy = translate(value);
    builder_.set_fast(false);
    return copy;
  }

  ValueId input_for(ValueId value) {
    return is_partial_sums(scope_->nest, value) && is_expanded(value) ? builder_.i64(0) : scope_->value_of(value);
  }

  bool is_expanded(ValueId value) const {
    const int variable = scope_ != nullptr ? scope_->nest[value].variable : -1;
    return variable >= 0 && scope_->is_expanded(variable);
  }

  ValueId translate(ValueId value) override {
    const ir::Inst& inst = source_[value];
    if (inst.array == ir::ArrayId::none || !is_expanded(inst.args[0])) return Copier::translate(value);
    return emit_in_expanded_sums(*scope_, scope_->nest[inst.args[0]].variable, with_mapped_args(value));
  }

  /// The schedule has its own phis.
  ValueId phi_input(ValueId phi, ValueId input, std::size_t /*side*/) override {
    const LoopId loop = analyses_.evolution.carrier(phi);
    return loop != LoopId::none && is_scheduled_[loop] != 0 ? builder_.poison(source_[phi].type) : mapped(input);
  }

  std::optional<Workspace> workspace_;
  ir::Table<LoopId, const ScheduledNest*> starting_at_;
  ir::Table<LoopId, std::uint8_t> is_scheduled_;
  Scope* scope_ = nullptr;
};

}  // namespace

bool lies_within(const Nest& nest, std::span<const ScheduledNest> others) {
  const analysis::Loops& loops = nest.analyses.loops;
  const auto holds_it = [&](const analysis::NestLoop& loop) {
    return loops.contains(loop.id, loops[nest.loops[0].id].header);
  };
  return std::ranges::any_of(
      others, [&](const ScheduledNest& other) { return std::ranges::any_of(other.nest->loops, holds_it); });
}

void write_nests(Kernel& kernel, std::span<const ScheduledNest> nests, std::optional<Workspace> workspace) {
  if (nests.empty()) return;
  for (const ScheduledNest& each : nests) note_changes(*each.nest, each.schedule, kernel.history);
  kernel.replace(copy_with<NestCopier>(kernel, nests, workspace));
}

}  // namespace lanewise::opt::nests
