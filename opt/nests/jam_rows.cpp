#include "opt/nests/jam_rows.h"

#include "opt/nests/locality.h"
#include "opt/nests/scope.h"

namespace lanewise::opt::nests {
namespace {

using analysis::NestDependence;
using ir::Op;

/// In the units of `ir::weight`.
constexpr int kHeaviestJammed = 240;
constexpr int kMostStreams = 8;

bool updates_row(const Nest& nest, int statement, int outer, int inner) {
  return std::ranges::any_of(nest.statements[statement].accesses, [&](ValueId access) {
    return nest.function[access].op == Op::Store && stride_of(nest, access, outer).is_still() && stride_of(nest, access, inner).is_unit();
  });
}

class Jammer {
 public:
  Jammer(const Nest& nest, const analysis::NestDependences& dependences, const Model& model)
      : nest_(nest), function_(nest.function), dependences_(dependences), model_(model) {}

  bool visit(Schedule& nodes, LoopSet open, LoopSet stripped) {
    bool has_changed = false;
    for (Node& node : nodes) {
      const bool is_loop = node.kind == Node::Kind::Loop;
      if (is_loop && jam(node, open, stripped)) {
        has_changed = true;
        continue;
      }
      has_changed |= visit(node.body, is_loop ? open | node.loops : open, node.kind == Node::Kind::Strips ? stripped | node.loops : stripped);
      has_changed |= visit(node.otherwise, open, stripped);
    }
    return has_changed;
  }

 private:
  bool jam(Node& node, LoopSet open, LoopSet stripped) const {
    const auto is_statement = [](const Node& each) { return each.kind == Node::Kind::Statement; };
    const auto inner = std::ranges::find_if_not(node.body, is_statement);
    if (inner == node.body.end() || !std::all_of(inner + 1, node.body.end(), is_statement)) return false;
    if (!inner->is_innermost_loop() || !inner->is_independent) return false;
    const int outer = node.range.loop;
    const int lanes = inner->range.loop;
    const auto is_row = [&](const analysis::Variable& variable) {
      return stripped.contains(lanes) && variable.scope.contains(lanes) && variable.carriers.contains(outer) && variable.writers.meets(inner->statements);
    };
    const auto rows = std::ranges::count_if(nest_.variables, is_row);
    const bool has_row = rows > 0 || inner->statements.any([&](int each) { return updates_row(nest_, each, outer, lanes); });
    if (!has_row || !has_same_inner_range(node, *inner) || !keeps_dependences(node, *inner, open)) return false;

    std::optional<Step> step = describe(node, *inner);
    if (!step) return false;
    for (const analysis::Variable& variable : nest_.variables) {
      if (is_row(variable)) add_row(*step, function_[variable.value].type);
    }
    node.copies = model_.best_tile(*step, /*most_vectors=*/1).copies;
    return node.copies > 1;
  }

  static void add_row(Step& step, ir::Type type) {
    if (type.is_bool()) type = ir::kI8;
    step.of_vector.push_back({Op::Load, type});
    step.of_vector.push_back({Op::Store, type});
  }

  bool has_same_inner_range(const Node& node, const Node& inner) const {
    const int outer = node.range.loop;
    const analysis::NestLoop& loop = nest_.loops[outer];
    const bool ends_safely = loop.has_affine_bounds || nest_.analyses.ranges[loop.guard.bound].low > INT64_MIN + kMostCopies;
    const auto mentions_it = [&](const Polynomial& bound) { return bound.mentions(loop.guard.counter); };
    const analysis::Guard& guard = nest_.loops[inner.range.loop].guard;
    const bool has_own_ends = inner.range.is_as_written && (nest_[guard.start].varies | nest_[guard.bound].varies).contains(outer);
    return ends_safely && loop.guard.step == 1 && !has_own_ends && !nest_.loops[inner.range.loop].needs.contains(outer) &&
           std::ranges::none_of(inner.range.bounds, mentions_it) && std::ranges::none_of(inner.range.conditions, mentions_it);
  }

  /// Each statement will run for all the copies before the next one does.
  bool keeps_dependences(const Node& node, const Node& inner, LoopSet open) const {
    ir::SmallVector<int, 16> order;
    for_each_node(node.body, [&](const Node& each) {
      if (each.kind == Node::Kind::Statement) order.push_back(each.statements.first());
    });
    return std::ranges::all_of(dependences_.all(), [&](const NestDependence& each) {
      if (!node.statements.contains(each.source) || !node.statements.contains(each.sink)) return true;
      const auto direction = [&](int loop) { return each.directions[nest_.loops[loop].level()]; };
      if (open.any([&](int loop) { return !direction(loop).same; }) || !direction(node.range.loop).later) return true;
      const bool is_in_order = std::ranges::find(order, each.source) <= std::ranges::find(order, each.sink);
      if (!inner.statements.contains(each.source) || !inner.statements.contains(each.sink)) return is_in_order;
      return !direction(inner.range.loop).earlier && (is_in_order || !direction(inner.range.loop).same);
    });
  }

  /// Nothing if it is too large or too irregular to gain.
  std::optional<Step> describe(const Node& node, const Node& inner) const {
    const int outer = node.range.loop;
    const int lanes = inner.range.loop;
    Step step;
    int weight = 0;
    int streams = 0;
    for (const int index : node.statements) {
      if (nest_.statements[index].holds_loop || nest_.statements[index].allocates) return std::nullopt;
      weight += nest_.statements[index].weight;
    }
    for (const int index : inner.statements) {
      const analysis::Statement& statement = nest_.statements[index];
      if (waste_in(nest_, index, lanes) >= 1 || statement.blocks.size() > kMostStreams) return std::nullopt;
      ir::Values operands;
      for (BlockId block : statement.blocks) {
        for (ValueId value : function_.insts_of(block)) add_to_step(value, outer, lanes, step, operands);
      }
      for (ValueId access : statement.accesses) {
        streams += !stride_of(nest_, access, outer).is_still() && !stride_of(nest_, access, lanes).is_still() ? 1 : 0;
      }
    }
    step.vector_bytes = 4 * step.widest;  // The row and a temporary, in two parts.
    step.most_copies = std::clamp(std::min(kHeaviestJammed / std::max(weight, 1), kMostStreams / std::max(streams, 1)), 1, kMostCopies);
    return step;
  }

  void add_to_step(ValueId value, int outer, int lanes, Step& step, ir::Values& operands) const {
    const ir::Inst& inst = function_[value];
    const bool is_access = inst.op == Op::Load || inst.op == Op::Store;
    const ir::Type type = inst.op == Op::Store ? function_[inst.args[2]].type : inst.type;
    if (!is_access && (!ir::has(inst.op, ir::kLanewise) || type == ir::kI64 || ir::is_division(inst.op))) return;
    const LoopSet varies = nest_[is_access ? inst.args[1] : value].varies;
    step.widest = std::max(step.widest, type.lane_bytes());
    (varies.contains(outer) ? step.of_cell : step.of_vector).push_back({inst.op, type, is_access ? type : function_[inst.args[0]].type});
    for (ValueId arg : is_access ? std::span<const ValueId>{} : function_.args(inst)) {
      if (nest_[arg].varies.contains(lanes) || operands.contains(arg)) continue;
      operands.push_back(arg);
      (nest_[arg].varies.contains(outer) ? step.copy_bytes : step.fixed_bytes) += function_[arg].type.lane_bytes();
    }
  }

  const Nest& nest_;
  const ir::Function& function_;
  const analysis::NestDependences& dependences_;
  const Model& model_;
};

}  // namespace

bool may_gain_by_jam(const Nest& nest) {
  for (int statement = 0; statement < std::ssize(nest.statements); ++statement) {
    const LoopSet loops = nest.statements[statement].loops;
    if (loops.size() >= 2 && updates_row(nest, statement, (loops - LoopSet::of(loops.last())).last(), loops.last())) return true;
  }
  return false;
}

bool jam_rows(Schedule& schedule, const Nest& nest, const analysis::NestDependences& dependences, const Model& model) {
  return Jammer(nest, dependences, model).visit(schedule, {}, {});
}

}  // namespace lanewise::opt::nests
