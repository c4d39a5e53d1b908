#include "opt/nests/product_terms.h"

#include <map>

#include "opt/accesses.h"

namespace lanewise::opt::nests {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;
using Term = Product::Term;

constexpr int kAlways = -1;  // In place of a condition's term.

class Flattener {
 public:
  Flattener(const Nest& nest, Product& product)
      : nest_(nest), function_(nest.function), statement_(nest.statements[product.statement]), product_(product) {}

  std::optional<Obligations> run() {
    if (statement_.blocks.empty() || !find_accumulators()) return std::nullopt;
    for (BlockId block : statement_.blocks) {
      if (!add_block(block)) return std::nullopt;
    }
    for (Product::Accumulator& accumulator : product_.accumulators) {
      if (accumulator.variable < 0) continue;
      const auto* assignment =
          std::ranges::find(statement_.assignments, accumulator.variable, &analysis::Assignment::variable);
      accumulator.next = term_for(assignment->value);
    }
    return std::move(obligations_);
  }

 private:
  int add(const Term& term) {
    product_.terms.push_back(term);
    return static_cast<int>(product_.terms.size()) - 1;
  }

  int add_operation(ir::Inst inst, std::span<const int> args) {
    LoopSet varies;
    inst.arg_count = static_cast<std::uint16_t>(args.size());
    for (std::size_t k = 0; k < args.size(); ++k) {
      inst.args[k] = static_cast<ValueId>(args[k]);
      varies |= product_.terms[args[k]].varies;
    }
    return add({.kind = Term::Kind::Operation, .inst = inst, .varies = varies});
  }

  void add_accumulator(Product::Accumulator accumulator, ir::Type type) {
    const int index = static_cast<int>(product_.accumulators.size());
    accumulator.term = accumulator.next =
        add({.kind = Term::Kind::Accumulator, .inst = {.type = type}, .index = index, .varies = statement_.loops});
    product_.accumulators.push_back(accumulator);
  }

  Product::Accumulator* element_of(const ir::Inst& access) {
    const auto found = std::ranges::find_if(product_.accumulators, [&](const Product::Accumulator& each) {
      return each.variable < 0 && function_[each.store].array == access.array &&
             function_[each.store].args[1] == access.args[1];
    });
    return found == product_.accumulators.end() ? nullptr : &*found;
  }

  bool find_accumulators() {
    for (const analysis::Assignment& assignment : statement_.assignments) {
      const analysis::Variable& variable = nest_.variables[assignment.variable];
      if (variable.carriers != product_.depth) return false;
      add_accumulator({.variable = assignment.variable}, function_[variable.value].type);
    }
    for (ValueId access : statement_.accesses) {
      const ir::Inst& inst = function_[access];
      if (inst.op != Op::Load && !is_plain_access(inst)) return false;
      if (inst.op != Op::Store || element_of(inst) != nullptr) continue;
      if (nest_[inst.args[1]].varies.meets(product_.depth) || nest_[inst.args[0]].role != Nest::Role::Outside)
        return false;
      add_accumulator({.store = access}, function_[inst.args[2]].type);
    }
    return !product_.accumulators.empty();
  }

  int term_for(ValueId value) {
    if (const auto known = terms_.find(value); known != terms_.end()) return known->second;
    const Nest::Origin& origin = nest_[value];
    if (nest_.is_made_by_users(value)) return terms_[value] = add_instruction(value, /*is_conditional=*/false);
    LoopSet varies = origin.varies;
    if (origin.role == Nest::Role::Variable) {
      const auto own = std::ranges::find(product_.accumulators, origin.variable, &Product::Accumulator::variable);
      if (own != product_.accumulators.end()) return own->term;
      varies = nest_.variables[origin.variable].scope;
    }
    const ir::Inst typed{.type = function_[value].type};
    return terms_[value] = add({.kind = Term::Kind::Source, .inst = typed, .value = value, .varies = varies});
  }

  int add_instruction(ValueId value, bool is_conditional) {
    ir::SmallVector<int> args;
    for (ValueId arg : function_.args(value)) args.push_back(term_for(arg));
    // A masked load guards itself.
    if (is_plain_access(function_[value])) obligations_.accesses.push_back({value, is_conditional});
    const int term = add_operation(function_[value], args);
    product_.terms[term].value = value;
    return term;
  }

  int logical(Op op, std::initializer_list<int> args) { return add_operation({.op = op, .type = ir::kBool}, args); }

  int choose(int condition, int taken, int otherwise) {
    if (condition == kAlways) return taken;
    return add_operation({.op = Op::Select, .type = product_.terms[taken].inst.type},
                         std::array{condition, taken, otherwise});
  }

  bool is_check(const ir::Block& block) const {
    return std::ranges::any_of(block.successors(), [&](BlockId target) { return fails_at_once(function_, target); });
  }

  int condition_of_edge(BlockId from, BlockId to) {
    const ir::Block& block = function_[from];
    const int runs = conditions_.at(from);
    if (block.terminator != ir::Terminator::Branch || is_check(block)) return runs;
    const int test = term_for(block.condition);
    const int taken = block.targets[0] == to ? test : logical(Op::Not, {test});
    return runs == kAlways ? taken : logical(Op::And, {runs, taken});
  }

  bool add_block(BlockId id) {
    const ir::Block& block = function_[id];
    const analysis::LoopId loop = nest_.loops[statement_.loops.last()].id;
    if (block.cold) return false;
    ir::SmallVector<int> edges;
    for (BlockId from : block.predecessors)
      edges.push_back(id == statement_.blocks[0] ? kAlways : condition_of_edge(from, id));
    int runs = kAlways;
    if (!nest_.analyses.always_runs(id, loop)) {
      if (edges.contains(kAlways)) return false;
      runs = edges[0];
      for (const int edge : std::span(edges).subspan(1)) runs = logical(Op::Or, {runs, edge});
    }
    conditions_[id] = runs;

    for (ValueId value : function_.insts_of(id)) {
      if (!add_value(value, runs, edges)) return false;
    }
    if (!is_check(block)) return true;
    obligations_.conditions.push_back(block.condition);
    return !fails_at_once(function_, block.targets[0]);
  }

  bool add_value(ValueId value, int runs, std::span<const int> edges) {
    const ir::Inst& inst = function_[value];
    Product::Accumulator* element = inst.op == Op::Load || inst.op == Op::Store ? element_of(inst) : nullptr;
    if (inst.op == Op::Phi) {
      const std::span<const ValueId> inputs = function_.args(inst);
      int chosen = term_for(inputs[0]);
      for (std::size_t k = 1; k < inputs.size(); ++k) chosen = choose(edges[k], term_for(inputs[k]), chosen);
      terms_[value] = chosen;
    } else if (element != nullptr && inst.op == Op::Load) {
      terms_[value] = element->next;
    } else if (element != nullptr) {
      element->address = term_for(inst.args[1]);
      element->next = choose(runs, term_for(inst.args[2]), element->next);
      element->is_always_stored |= runs == kAlways;
      obligations_.accesses.push_back({value, runs != kAlways});
    } else if (inst.op == Op::Load || ir::has(inst.op, ir::kPure)) {
      terms_[value] = add_instruction(value, runs != kAlways);
    } else {
      return false;
    }
    return true;
  }

  const Nest& nest_;
  const ir::Function& function_;
  const analysis::Statement& statement_;
  Product& product_;
  Obligations obligations_;
  std::map<ValueId, int> terms_;
  std::map<BlockId, int> conditions_;  // Under which each block runs.
};

}  // namespace

std::optional<Obligations> flatten(const Nest& nest, Product& product) { return Flattener(nest, product).run(); }

}  // namespace lanewise::opt::nests
