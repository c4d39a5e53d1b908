#include "analysis/nests/lift.h"

namespace lanewise::analysis {
namespace {

using ir::Op;
using ir::ValueId;
using Role = Nest::Role;

/// In the units of `ir::weight`. A heavier value stays in its own loops.
constexpr int kHeaviestRecomputed = 24;

class Lifter {
 public:
  Lifter(const Analyses& analyses, const Survey& survey, const LoopRow& row)
      : analyses_(analyses), function_(analyses.function), survey_(survey), row_(row), nest_(analyses) {}

  std::optional<Nest> run() {
    prepare_tables();
    for (std::size_t k = 0; k < row_.loops.size(); ++k) {
      if (k > 0) add_statement({}, row_.between[k - 1], analyses_.loops[row_.loops[k]].header);
      add_loop(row_.loops[k], {});
    }
    nest_.last_header = analyses_.loops[row_.loops.back()].header;
    nest_.exit = exit_of(analyses_, row_.loops.back());
    for (std::size_t k = 0; k < nest_.statements.size(); ++k) find_inputs(static_cast<int>(k));
    for (const NestLoop& loop : nest_.loops) {
      for (ValueId end : {loop.guard.start, loop.guard.bound}) provide(end);
    }
    find_results();
    if (has_failed_) return std::nullopt;
    drop_idle_statements();
    connect();
    analyze_bounds(nest_);
    return std::move(nest_);
  }

 private:
  Nest::Origin& origin(ValueId value) { return nest_.origins[ir::index_of(value) - nest_.first_value]; }

  /// Also visits those of the block's failing sides.
  template <class Visit>
  void for_each_value(BlockId block, Visit visit) const {
    for (ValueId value : function_.insts_of(block)) visit(value);
    for (BlockId target : function_[block].successors()) {
      if (!fails_at_once(function_, target)) continue;
      for (ValueId value : function_.insts_of(target)) visit(value);
    }
  }

  void prepare_tables() {
    std::uint32_t first = ~0U;
    std::uint32_t last = 0;
    const auto note = [&](ValueId value) {
      first = std::min(first, ir::index_of(value));
      last = std::max(last, ir::index_of(value));
      const ir::Inst& inst = function_[value];
      if (ir::has(inst.op, ir::kWrites) && !is_written(inst.array)) written_.push_back(storage_of(inst.array));
    };
    for (LoopId loop : row_.loops) {
      for (BlockId block : analyses_.loops[loop].blocks) for_each_value(block, note);
    }
    for (const std::vector<BlockId>& blocks : row_.between) {
      for (BlockId block : blocks) for_each_value(block, note);
    }
    nest_.first_value = first;
    nest_.origins.resize(last - first + 1);
  }

  ir::ArrayId storage_of(ir::ArrayId array) const { return function_.info->arrays[array].storage; }
  bool is_written(ir::ArrayId array) const { return written_.contains(storage_of(array)); }
  bool can_compute_anywhere(ValueId value) const {
    return nest_[value].role != Role::Local && nest_[value].role != Role::Variable;
  }

  void add_loop(LoopId id, LoopSet around) {
    const Loop& loop = analyses_.loops[id];
    const int index = static_cast<int>(nest_.loops.size());
    const LoopSet inside = around | LoopSet::of(index);
    nest_.loops.push_back({.id = id, .guard = *analyses_.evolution.guard(id), .around = around});

    nest_.statements.push_back({.loops = around});
    const ir::Values phis = phis_of(function_, loop.header);
    for (ValueId phi : phis) classify_phi(phi, index);
    classify(function_[loop.header].condition, -1, inside);

    std::vector<BlockId> blocks;
    for (BlockId block : std::span(loop.blocks).subspan(1)) {
      const LoopId child = analyses_.child_holding(block, id);
      if (child == LoopId::none || !is_part_of_parent(analyses_, survey_, child)) {
        blocks.push_back(block);
      } else if (block == analyses_.loops[child].header) {
        add_statement(inside, std::exchange(blocks, {}), block);
        add_loop(child, inside);
      }
    }
    add_statement(inside, std::move(blocks), loop.header);
    for (ValueId phi : phis) {
      if (nest_[phi].role == Role::Variable) assign(nest_[phi].variable, function_[phi].args[1]);
    }
  }

  /// At the end of the latest statement.
  void assign(int variable, ValueId value) {
    if (nest_[value].variable != variable) nest_.statements.back().assignments.push_back({variable, value});
  }

  bool has_closed_form(ValueId phi, const Guard& guard) const {
    if (function_[phi].type != ir::kI64 || guard.step != 1 || survey_.uses[phi].escapes) return false;
    const std::optional<Induction> induction = analyses_.evolution.induction(phi);
    if (!induction || !can_compute_anywhere(induction->start) || !can_compute_anywhere(guard.start)) return false;
    return std::ranges::all_of(induction->step.terms, [&](const Term& term) {
      return std::ranges::all_of(term.factors, [&](ValueId each) { return can_compute_anywhere(each); });
    });
  }

  /// Whether the loop around only hands this phi its own last value, so that the two can be one variable.
  bool continues_outer_phi(ValueId phi, LoopSet around) const {
    const ValueId outer = function_[phi].args[0];
    return nest_[outer].role == Role::Variable && !around.empty() && nest_[outer].loop == around.last() &&
           function_[outer].args[1] == phi && survey_.uses[outer].inside == 1;
  }

  void classify_phi(ValueId phi, int index) {
    const NestLoop& loop = nest_.loops[index];
    const LoopSet inside = loop.around | LoopSet::of(index);
    Nest::Origin facts{
        .role = Role::Variable, .loop = static_cast<std::int8_t>(index), .around = inside, .varies = inside};
    if (phi == loop.guard.counter) {
      facts.role = Role::Counter;
      facts.varies = LoopSet::of(index);
    } else if (has_closed_form(phi, loop.guard)) {
      facts.role = Role::Induction;
      facts.varies = LoopSet::of(index) | nest_[function_[phi].args[0]].varies | nest_[loop.guard.start].varies;
      const Induction induction = *analyses_.evolution.induction(phi);
      for (const Term& term : induction.step.terms) {
        for (ValueId factor : term.factors) facts.varies |= nest_[factor].varies;
      }
    } else {
      const bool is_new = !continues_outer_phi(phi, loop.around);
      facts.variable = is_new ? add_variable(phi, loop.around) : nest_[function_[phi].args[0]].variable;
      nest_.variables[facts.variable].carriers.insert(index);
      assign(facts.variable, function_[phi].args[0]);
    }
    origin(phi) = facts;
  }

  int add_variable(ValueId value, LoopSet scope) {
    nest_.variables.push_back({.value = value, .scope = scope});
    return static_cast<int>(nest_.variables.size()) - 1;
  }

  void classify(ValueId value, int statement, LoopSet around) {
    const ir::Inst& inst = function_[value];
    const bool reads_input = inst.op == Op::Load && !is_written(inst.array);
    Nest::Origin facts{.role = Role::Local, .statement = static_cast<std::int8_t>(statement), .around = around};
    if (!ir::has(inst.op, ir::kPure) && !reads_input) {
      facts.varies = around;
    } else {
      int weight = std::max(ir::weight(inst.op), 1);
      // A load outside every loop is better left there.
      bool is_free = !reads_input || !around.empty();
      for (ValueId arg : function_.args(inst)) {
        facts.varies |= nest_[arg].varies;
        weight += nest_[arg].weight;
        is_free &= can_compute_anywhere(arg);
      }
      if (is_free && weight <= kHeaviestRecomputed) {
        facts.role = Role::Recomputed;
        facts.weight = static_cast<std::uint8_t>(weight);
      }
    }
    origin(value) = facts;
  }

  void add_statement(LoopSet loops, std::vector<BlockId> blocks, BlockId end) {
    const int index = static_cast<int>(nest_.statements.size());
    Statement statement{.loops = loops, .blocks = std::move(blocks), .end = end};
    for (BlockId block : statement.blocks) {
      const LoopId holder = analyses_.loops.innermost(block);
      if (holder != LoopId::none && analyses_.loops[holder].header == block) {
        statement.holds_loop = true;
        statement.may_never_end |= !analyses_.trip_counts[holder];
        statement.may_fail |= statement.may_never_end;
      }
      for_each_value(block, [&](ValueId value) {
        classify(value, index, loops);
        summarize(value, statement);
      });
    }
    nest_.statements.push_back(std::move(statement));
  }

  void summarize(ValueId value, Statement& statement) const {
    const ir::Inst& inst = function_[value];
    if (!function_[inst.block].cold) statement.weight += ir::weight(inst.op);
    if (inst.array != ir::ArrayId::none) statement.accesses.push_back(value);
    statement.has_effect |= ir::has(inst.op, ir::kEffect);
    statement.may_fail |= inst.op == Op::Fail;
    if (inst.op != Op::Call) return;
    if ((inst.flags & ir::kPureCall) != 0) {
      statement.calls_out = true;
    } else {
      (inst.type.is_void() ? statement.releases : statement.allocates) = true;
    }
  }

  /// Sees to it that other statements can get a value.
  void provide(ValueId value) {
    if (nest_[value].role != Role::Local) return;
    Nest::Origin& facts = origin(value);
    if (facts.statement < 0) {
      has_failed_ = true;
      return;
    }
    facts.role = Role::Variable;
    facts.variable = add_variable(value, facts.around);
    nest_.statements[facts.statement].assignments.push_back({facts.variable, value});
  }

  void add_recomputed_loads(ValueId value, Statement& statement) const {
    if (nest_[value].role != Role::Recomputed) return;
    if (function_[value].op == Op::Load && !statement.accesses.contains(value)) statement.accesses.push_back(value);
    for (ValueId arg : function_.args(value)) add_recomputed_loads(arg, statement);
  }

  void add_input(int index, ValueId value) {
    Statement& statement = nest_.statements[index];
    if (nest_[value].role == Role::Outside || nest_[value].statement == index) return;
    if (statement.inputs.contains(value)) return;
    statement.inputs.push_back(value);
    add_recomputed_loads(value, statement);
    if (nest_[value].role != Role::Local || !nest_.is_made_by_users(value)) {
      provide(value);
      return;
    }
    for (ValueId arg : function_.args(value)) add_input(index, arg);
  }

  void find_inputs(int index) {
    const Statement& statement = nest_.statements[index];
    const auto use = [&](ValueId value) { add_input(index, value); };
    for (BlockId block : statement.blocks) {
      for_each_value(block, [&](ValueId value) { std::ranges::for_each(function_.args(value), use); });
      if (function_[block].terminator == ir::Terminator::Branch) use(function_[block].condition);
    }
    for (const Assignment& assignment : statement.assignments) use(assignment.value);
  }

  void find_results() {
    for (LoopId loop : row_.loops) {
      for (ValueId phi : phis_of(function_, analyses_.loops[loop].header)) {
        if (survey_.uses[phi].escapes) nest_.results.push_back(phi);
      }
    }
    for (const std::vector<BlockId>& blocks : row_.between) {
      for (BlockId block : blocks) {
        for (ValueId value : function_.insts_of(block)) {
          if (function_[value].type.is_void()) continue;
          if (nest_.is_made_by_users(value)) {
            nest_.derived.push_back(value);
          } else {
            provide(value);
            nest_.results.push_back(value);
          }
        }
      }
    }
  }

  void drop_idle_statements() {
    ir::SmallVector<std::int8_t, 64> new_index;
    std::vector<Statement> kept;
    for (Statement& statement : nest_.statements) {
      const bool is_idle = !statement.has_effect && !statement.may_fail && statement.assignments.empty();
      new_index.push_back(static_cast<std::int8_t>(is_idle ? -1 : std::ssize(kept)));
      if (!is_idle) kept.push_back(std::move(statement));
    }
    nest_.statements = std::move(kept);
    for (Nest::Origin& each : nest_.origins) {
      if (each.statement >= 0) each.statement = new_index[each.statement];
    }
  }

  void connect() {
    for (int index = 0; index < std::ssize(nest_.statements); ++index) {
      const Statement& statement = nest_.statements[index];
      const auto read = [&](ValueId value) {
        if (nest_[value].role == Role::Variable) nest_.variables[nest_[value].variable].readers.insert(index);
      };
      std::ranges::for_each(statement.inputs, read);
      for (const Assignment& assignment : statement.assignments) {
        nest_.variables[assignment.variable].writers.insert(index);
      }
      for (const int loop : statement.loops) {
        nest_.loops[loop].statements.insert(index);
        read(nest_.loops[loop].guard.start);
        read(nest_.loops[loop].guard.bound);
      }
    }
  }

  const Analyses& analyses_;
  const ir::Function& function_;
  const Survey& survey_;
  const LoopRow& row_;
  Nest nest_;
  ir::SmallVector<ir::ArrayId> written_;
  bool has_failed_ = false;
};

}  // namespace

BlockId exit_of(const Analyses& analyses, LoopId loop) {
  const auto targets = analyses.function[analyses.loops[loop].header].targets;
  return targets[analyses.loops.contains(loop, targets[0]) ? 1 : 0];
}

bool is_part_of_parent(const Analyses& analyses, const Survey& survey, LoopId loop) {
  const Loop& child = analyses.loops[loop];
  return survey.is_counted[loop] != 0 && analyses.always_runs(child.preheader, child.parent);
}

std::optional<Nest> lift(const Analyses& analyses, const Survey& survey, const LoopRow& row) {
  return Lifter(analyses, survey, row).run();
}

}  // namespace lanewise::analysis
