#include "opt/nests/jam_step.h"

#include "opt/nests/locality.h"

namespace lanewise::opt::nests {
namespace {

using ir::Op;
using ir::ValueId;

/// In the units of `ir::weight`.
constexpr int kHeaviestJammed = 240;
constexpr int kMostStreams = 8;
constexpr std::size_t kMostBlocks = 12;

/// The values of a statement that follow from those `reached` within one iteration.
ir::Values followers_of(const Nest& nest, const analysis::Statement& statement, ir::Values reached) {
  const auto is_reached = [&](ValueId value) { return reached.contains(value); };
  for (ir::BlockId block : statement.blocks) {
    for (ValueId value : nest.function.insts_of(block)) {
      if (std::ranges::any_of(nest.function.args(value), is_reached)) reached.push_back(value);
    }
  }
  return reached;
}

/// Those on the way from a carried variable to its next value.
ir::Values cycle_of(const Nest& nest, int index) {
  const analysis::Variable& variable = nest.variables[index];
  const analysis::Statement& statement = nest.statements[variable.writers.last()];
  if (statement.weight > kHeaviestJammed || variable.carriers.size() != 1) return {};
  const ir::Values followers = followers_of(nest, statement, {variable.value});
  ir::Values cycle{nest.function[variable.value].args[1]};
  if (!followers.contains(cycle[0])) return {};
  for (std::size_t k = 0; k < cycle.size(); ++k) {  // NOLINT(modernize-loop-convert): it grows
    for (ValueId arg : nest.function.args(cycle[k])) {
      if (arg != variable.value && followers.contains(arg) && !cycle.contains(arg)) cycle.push_back(arg);
    }
  }
  return cycle;
}

class JamStepWriter {
 public:
  JamStepWriter(const Nest& nest, int outer, int inner)
      : nest_(nest), function_(nest.function), outer_(outer), inner_(inner) {}

  void add_statement(int index) {
    const analysis::Statement& statement = nest_.statements[index];
    for (const analysis::Assignment& assignment : statement.assignments) {
      const analysis::Variable& variable = nest_.variables[assignment.variable];
      if (!variable.carriers.contains(inner_) || !variable.scope.contains(outer_)) continue;
      step.cell_bytes += function_[variable.value].type.lane_bytes();
      if (ir::Values cycle = cycle_of(nest_, assignment.variable); cycle.size() > longest_cycle_.size())
        longest_cycle_ = cycle;
    }
    for (ir::BlockId block : statement.blocks) {
      for (ValueId value : function_.insts_of(block)) add(value);
    }
    for (ValueId access : statement.accesses) {
      const bool streams = !stride_of(nest_, access, outer_).is_still() && !stride_of(nest_, access, inner_).is_still();
      if (streams && !streamed.contains(function_[access].array)) streamed.push_back(function_[access].array);
    }
  }

  Step step;
  ir::SmallVector<ir::ArrayId> streamed;  // Each copy needs its own address in these.

 private:
  void add(ValueId value) {
    const ir::Inst& inst = function_[value];
    const bool is_access = inst.op == Op::Load || inst.op == Op::Store;
    const ir::Type type = inst.op == Op::Store ? function_[inst.args[2]].type : inst.type;
    // Those of I64 are mostly subscripts.
    if (!is_access && (!ir::has(inst.op, ir::kLanewise) || type == ir::kI64)) return;
    const LoopSet varies = nest_[is_access ? inst.args[1] : value].varies;
    const ir::Type operand = is_access ? type : function_[inst.args[0]].type;
    step.widest = std::max({step.widest, type.lane_bytes(), operand.lane_bytes()});
    (varies.contains(outer_) ? step.of_cell : step.of_vector)
        .push_back({inst.op, type, operand, longest_cycle_.contains(value)});
    for (ValueId arg : is_access ? std::span<const ValueId>{} : function_.args(inst)) {
      if (nest_[arg].varies.contains(inner_) || operands_.contains(arg)) continue;
      operands_.push_back(arg);
      (nest_[arg].varies.contains(outer_) ? step.copy_bytes : step.fixed_bytes) += function_[arg].type.lane_bytes();
    }
  }

  const Nest& nest_;
  const ir::Function& function_;
  int outer_;
  int inner_;
  ir::Values longest_cycle_;
  ir::Values operands_;  // That stay in registers throughout the inner loop.
};

}  // namespace

bool is_float_chain(const Nest& nest, int variable) {
  if (!nest.function[nest.variables[variable].value].type.is_float()) return false;
  const ir::Values cycle = cycle_of(nest, variable);
  const auto is_linear = [&](ValueId value) {
    const ir::Inst& inst = nest.function[value];
    const bool rounds = inst.op == Op::FAdd || inst.op == Op::FSub || inst.op == Op::FMul || inst.op == Op::Fma;
    return inst.op == Op::Phi || inst.op == Op::Select || (rounds && (inst.flags & ir::kFast) != 0);
  };
  const auto only_chooses = [&](ValueId value) {
    const Op op = nest.function[value].op;
    return op == Op::Phi || op == Op::Select || op == Op::FMin || op == Op::FMax || ir::is_comparison(op);
  };
  return !std::ranges::all_of(cycle, is_linear) && !std::ranges::all_of(cycle, only_chooses);
}

std::optional<Step> describe_jam(const Nest& nest, const Node& node, const Node& inner,
                                 std::span<const ir::Type> rows) {
  int weight = 1;
  for (const int index : node.statements) {
    const analysis::Statement& statement = nest.statements[index];
    if (statement.holds_loop || statement.allocates || statement.blocks.size() > kMostBlocks) return std::nullopt;
    weight += statement.weight;
  }
  if (weight > kHeaviestJammed) return std::nullopt;
  JamStepWriter writer(nest, node.range.loop, inner.range.loop);
  for (const int index : inner.statements) writer.add_statement(index);
  Step& step = writer.step;
  for (const ir::Type type : rows) {
    for (const Op op : {Op::Load, Op::Store}) step.of_vector.push_back({op, type.is_bool() ? ir::kI8 : type});
    step.widest = std::max(step.widest, type.lane_bytes());
  }
  step.vector_bytes = 4 * step.widest;  // A row and a temporary, in two parts.
  const int streams = std::max(static_cast<int>(writer.streamed.size()), 1);
  step.most_copies = std::clamp(std::min(kHeaviestJammed / weight, kMostStreams / streams), 1, kMostCopies);
  return std::move(step);
}

}  // namespace lanewise::opt::nests
