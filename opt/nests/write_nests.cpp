#include "opt/nests/write_nests.h"

#include "analysis/nests/find_nests.h"
#include "opt/nests/notes.h"
#include "opt/nests/partial_sums.h"
#include "opt/nests/write_product.h"

namespace lanewise::opt::nests {
namespace {

using ir::Op;
using ir::Values;
using Kind = Node::Kind;
using Slots = ir::SmallVector<ValueId*, 8>;

constexpr std::int64_t kLongestInSizeTest = 1 << 20;  // Three such lengths multiply without overflow.

/// Whether one loop of `loop` holds all the statements.
bool is_in_one_loop(const Schedule& nodes, int loop, StatementSet statements) {
  return std::ranges::any_of(nodes, [&](const Node& node) {
    if (!node.statements.contains(statements)) return false;
    return (node.kind == Kind::Loop && node.loops.contains(loop)) || is_in_one_loop(node.body, loop, statements);
  });
}

/// Whether strips further in, of a loop in the variable's scope, hold all its statements.
bool is_in_inner_strips(const Schedule& nodes, const analysis::Variable& variable) {
  return std::ranges::any_of(nodes, [&](const Node& node) {
    if (!node.statements.contains(variable.statements())) return false;
    return (node.kind == Kind::Strips && variable.scope.meets(node.loops)) || is_in_inner_strips(node.body, variable);
  });
}

/// Walks one schedule.
class ScheduleWriter {
 public:
  using CopyStatement = std::function<void(const analysis::Statement&)>;

  ScheduleWriter(Scope& scope, bool has_hints, CopyStatement copy)
      : scope_(scope), nest_(scope.nest), builder_(scope.builder), has_hints_(has_hints), copy_(std::move(copy)) {}

  void write(const Schedule& nodes) {
    for (const Node& node : nodes) {
      if (!builder_.reachable()) return;
      switch (node.kind) {
        case Kind::Statement: for_each_copy([&] { copy_(nest_.statements[node.statements.first()]); }); break;
        case Kind::Loop: write_if(scope_.are_not_negative(node.range.conditions), node, [&] { write_loop(node); }); break;
        case Kind::Strips: write_if(scope_.are_not_negative(node.range.conditions), node, [&] { write_strips(node); }); break;
        case Kind::Product: write_product(scope_, *node.product); break;
        case Kind::Versions: write_versions(node); break;
      }
    }
  }

 private:
  /// The loop whose iterations are going through the inner loops together.
  struct Jam {
    int loop = -1;
    ValueId first = ValueId::none;
    int copies = 1;
  };

  template <class Action>
  void for_each_copy(Action action) {
    for (int copy = 0; copy < jam_.copies; ++copy) {
      if (jam_.loop >= 0) scope_.bind(jam_.loop, builder_.binary(Op::Add, jam_.first, copy));
      scope_.select_copy(jam_.loop, copy);
      action();
    }
    scope_.select_copy(-1, 0);
  }

  /// The variables that a node changes, and that were there before it.
  ir::SmallVector<int> changed_by(const Node& node) const {
    ir::SmallVector<int> changed;
    for (int index = 0; index < std::ssize(nest_.variables); ++index) {
      const analysis::Variable& variable = nest_.variables[index];
      if (variable.writers.meets(node.statements) && !node.statements.contains(variable.writers)) changed.push_back(index);
    }
    return changed;
  }

  Slots slots_changed_by(const Node& node) {
    Slots slots;
    for (const int variable : changed_by(node)) {
      if (scope_.is_in_memory(variable)) continue;
      for_each_copy([&] {
        scope_.slot(variable) = scope_.read(variable);
        if (!slots.contains(&scope_.slot(variable))) slots.push_back(&scope_.slot(variable));
      });
    }
    return slots;
  }

  static Values values_in(const Slots& slots) {
    Values values;
    for (const ValueId* slot : slots) values.push_back(*slot);
    return values;
  }

  static void fill(const Slots& slots, const Values& values) {
    for (std::size_t k = 0; k < values.size(); ++k) *slots[k] = values[k];
  }

  void write_if(ValueId condition, const Node& node, const std::function<void()>& then, const Schedule& otherwise = {}) {
    if (const std::optional<bool> known = builder_.outcome(condition)) {
      *known ? then() : write(otherwise);
      return;
    }
    const Slots slots = slots_changed_by(node);
    const Values before = values_in(slots);
    ir::Join skipped(builder_);
    ir::Join done(builder_);
    (otherwise.empty() ? done : skipped).arrive_if(builder_.unary(Op::Not, condition), otherwise.empty() ? before : Values{});
    then();
    done.arrive(values_in(slots));
    if (!otherwise.empty()) {
      fill(slots, before);
      skipped.start();
      write(otherwise);
      done.arrive(values_in(slots));
    }
    fill(slots, done.start());
  }

  void write_versions(const Node& node) {
    ValueId holds = scope_.are_not_negative(node.checks);
    for (const SizeTest& test : node.sizes) {
      ValueId size = builder_.i64(1);
      for (const Range& range : test.ranges) {
        const Span span = scope_.span_of(range);
        ValueId length = builder_.binary(Op::Sub, span.end, span.begin);
        if (test.ranges.size() > 1) length = builder_.binary(Op::SMax, builder_.binary(Op::SMin, length, kLongestInSizeTest), 0);
        size = builder_.binary(Op::Mul, size, length);
      }
      holds = builder_.binary(Op::And, holds, builder_.binary(Op::SLe, builder_.i64(test.least), size));
    }
    write_if(holds, node, [&] { write(node.body); }, node.otherwise);
  }

  ir::LoopHints hints_for(const Node& node) const {
    if (!has_hints_) return {};
    bool holds_strips = false;
    for_each_node(node.body, [&](const Node& inner) { holds_strips |= inner.kind == Kind::Strips || inner.kind == Kind::Product; });
    const bool stays_scalar = holds_strips || node.kind == Kind::Strips || node.copies > 1;
    // Strips within strips would share the workspace.
    return {.is_independent = node.is_independent && (node.kind != Kind::Strips || !scope_.is_in_strip()),
            .is_arranged = stays_scalar || node.is_arranged || jam_.loop >= 0,
            .lanes = static_cast<std::uint8_t>(stays_scalar ? 1 : 0)};
  }

  void write_loop(const Node& node) {
    ir::SmallVector<int> residents;
    for (const int variable : changed_by(node)) {
      const bool stays_put = scope_.is_in_memory(variable) && open_.contains(scope_.axes_of(variable));
      if (stays_put && jam_.loop < 0 && node.copies == 1) residents.push_back(variable);
    }
    for (const int variable : residents) scope_.make_resident(variable);

    Counting counting{scope_.span_of(node.range), nest_.loops[node.range.loop].guard.step, node.range.loop, hints_for(node)};
    const Slots carried = slots_changed_by(node);
    open_ |= node.loops;
    if (node.copies > 1) {
      Counting groups = counting;
      groups.span.end = builder_.binary(Op::Add, counting.span.end, 1 - node.copies);
      groups.step = node.copies;
      counting.span.begin = scope_.count(groups, carried, [&](ValueId first) {
        jam_ = {node.range.loop, first, node.copies};
        write(node.body);
        jam_ = {};
      });
    }
    scope_.count(counting, carried, [&](ValueId counter) {
      for (const int loop : node.loops) scope_.bind(loop, counter);
      write(node.body);
    });
    open_ = open_ - node.loops;
    for (const int variable : residents) scope_.evict(variable);
  }

  /// Even strips of a range.
  struct Cut {
    Span whole;
    ValueId count;
    ValueId length;
  };

  ValueId divide_up(ValueId a, ValueId b) {
    return builder_.binary(Op::UDiv, builder_.binary(Op::Add, a, builder_.binary(Op::Add, b, -1)), b);
  }

  Cut cut(const Node& node) {
    const Span whole = scope_.span_of(node.range);
    const ValueId extent = builder_.binary(Op::SMax, builder_.binary(Op::Sub, whole.end, whole.begin), 0);
    const ValueId count = divide_up(extent, builder_.i64(node.strip.most));
    const ValueId units = divide_up(divide_up(extent, builder_.binary(Op::SMax, count, 1)), builder_.i64(node.strip.unit));
    return {whole, count, builder_.binary(Op::UMin, builder_.binary(Op::Mul, units, node.strip.unit), node.strip.most)};
  }

  void enter_strip(const Node& node, const Cut& cut, ValueId index) {
    const ValueId begin = builder_.binary(Op::Add, cut.whole.begin, builder_.binary(Op::Mul, index, cut.length));
    const ValueId length = builder_.binary(Op::SMin, builder_.binary(Op::Sub, cut.whole.end, begin), cut.length);
    scope_.open_strip({node.range.loop, {begin, builder_.binary(Op::Add, begin, length)}, node.strip, node.is_lane_strip});
    for (int index_of_variable = 0; index_of_variable < std::ssize(nest_.variables); ++index_of_variable) {
      if (must_expand(index_of_variable, node)) expand_variable(scope_, index_of_variable);
    }
  }

  bool must_expand(int index, const Node& strips) const {
    const analysis::Variable& variable = nest_.variables[index];
    if (!variable.scope.meets(strips.loops) || !strips.statements.contains(variable.statements())) return false;
    return !is_in_inner_strips(strips.body, variable) &&
           scope_.axes_of(index).any([&](int loop) { return !open_.contains(loop) && !is_in_one_loop(strips.body, loop, variable.statements()); });
  }

  void leave_strip(const Node& node) {
    for (int index = 0; index < std::ssize(nest_.variables); ++index) {
      if (must_expand(index, node)) scope_.forget_expansion(index);
    }
    scope_.close_strip();
  }

  /// Strips of strips become one loop over tiles, which gives threads more to share.
  void write_strips(const Node& node) {
    const Node* inner = node.body.size() == 1 && node.body[0].kind == Kind::Strips ? node.body.data() : nullptr;
    if (inner != nullptr && !(node.is_independent && inner->is_independent && inner->range.conditions.empty())) inner = nullptr;
    const Cut outer_cut = cut(node);
    const Cut inner_cut = inner != nullptr ? cut(*inner) : Cut{.count = builder_.i64(1)};
    // So many tiles would take longer than anyone waits.
    const ValueId overflows = builder_.binary(Op::Ne, builder_.binary(Op::UMulHi, outer_cut.count, inner_cut.count), 0);
    const ValueId tiles = builder_.binary(Op::UMin, builder_.select(overflows, builder_.i64(-1), builder_.binary(Op::Mul, outer_cut.count, inner_cut.count)), INT64_MAX);
    const Span all{builder_.i64(0), inner != nullptr ? tiles : outer_cut.count};
    scope_.count({all, 1, node.range.loop, hints_for(node)}, slots_changed_by(node), [&](ValueId tile) {
      enter_strip(node, outer_cut, builder_.binary(Op::UDiv, tile, inner_cut.count));
      if (inner != nullptr) enter_strip(*inner, inner_cut, builder_.binary(Op::URem, tile, inner_cut.count));
      write(inner != nullptr ? inner->body : node.body);
      if (inner != nullptr) leave_strip(*inner);
      leave_strip(node);
    });
  }

  Scope& scope_;
  const Nest& nest_;
  ir::Builder& builder_;
  bool has_hints_;
  CopyStatement copy_;
  LoopSet open_;
  Jam jam_;
};

class NestCopier : public Copier {
 public:
  NestCopier(Kernel& kernel, ir::Builder& builder, std::span<const ScheduledNest> nests, std::optional<Workspace> workspace)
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
      results = write(scope, starting_at_[loop]->schedule, starting_at_[loop]->has_hints);
    } else {
      ir::Join usual(builder_);
      ir::Join done(builder_);
      usual.arrive_if(is_moderate, {}, /*rest_is_cold=*/true);
      done.arrive(write(scope, source_schedule(nest), /*has_hints=*/false));
      usual.start();
      done.arrive(write(scope, starting_at_[loop]->schedule, starting_at_[loop]->has_hints));
      results = done.start();
    }
    if (!builder_.reachable()) return;
    for (std::size_t k = 0; k < results.size(); ++k) set_copy(nest.results[k], results[k]);
    Values lone_inputs;
    for (ValueId phi : phis_of(source_, nest.exit)) lone_inputs.push_back(mapped(source_[phi].args[0]));
    go_to(nest.exit, lone_inputs);
  }

  /// Gives the nest's results.
  Values write(Scope& scope, const Schedule& schedule, bool has_hints) {
    Scope* const outer = std::exchange(scope_, &scope);
    ScheduleWriter(scope, has_hints, [&](const analysis::Statement& statement) { copy_statement(statement); }).write(schedule);
    scope_ = outer;
    Values results;
    for (ValueId result : scope.nest.results) results.push_back(scope.value_of(result));
    return results;
  }

  void copy_statement(const analysis::Statement& statement) {
    if (!builder_.reachable()) return;
    const Nest& nest = scope_->nest;
    for (ValueId input : statement.inputs) {
      set_copy(input, is_partial_sums(nest, input) && is_expanded(input) ? builder_.i64(0) : scope_->value_of(input));
    }
    if (!statement.blocks.empty()) copy_run(statement.blocks, analyses_.loops.innermost(statement.blocks[0]), statement.end);
    if (!builder_.reachable()) return;
    for (const auto [variable, value] : statement.assignments) {
      if (!is_partial_sums(nest, value) || !is_expanded(value)) scope_->write(variable, mapped(value));
    }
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

bool has_constant_branch(const ir::Function& function) {
  return std::ranges::any_of(function.order, [&](BlockId block) {
    return function[block].successors().size() != ir::live_successors(function, block).size();
  });
}

}  // namespace

std::vector<Nest> nests_of(Kernel& kernel, bool with_neighbours) {
  constexpr int kMostCleanUps = 3;
  const auto neighbours = with_neighbours ? analysis::Neighbours::Together : analysis::Neighbours::Apart;
  if (!analysis::may_hold_nests(kernel.analyses(), neighbours)) return {};
  for (int round = 0; has_constant_branch(kernel.function()); ++round) {
    if (round == kMostCleanUps) return {};
    ir::Function copy = empty_like(kernel.function());
    ir::Builder builder(copy);
    Copier(kernel.analyses(), builder).copy_function();
    kernel.replace(std::move(copy));
  }
  return analysis::find_nests(kernel.analyses(), neighbours);
}

void write_nests(Kernel& kernel, std::span<const ScheduledNest> nests, std::optional<Workspace> workspace) {
  if (nests.empty()) return;
  for (const ScheduledNest& each : nests) note_changes(*each.nest, each.schedule, kernel.history);
  kernel.replace(copy_with<NestCopier>(kernel, nests, workspace));
}

}  // namespace lanewise::opt::nests
