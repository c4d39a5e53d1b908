#include "opt/sets/tabulate_comparisons.h"

#include <map>

#include "opt/copier.h"
#include "opt/sets/decisions.h"
#include "opt/sets/lookups.h"

namespace lanewise::opt {
namespace {

using ir::Op;

/// Fewer are quick as they are, and may tell the prover something.
constexpr int kFewestComparisons = 4;
constexpr std::size_t kMostLookups = 64;

struct Replacement {
  ValueId key;
  StepFunction function;
  Lookup lookup;
};
using Replacements = std::map<ValueId, Replacement>;

bool has_enough_comparisons(const ir::Function& function) {
  int count = 0;
  for (BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (ir::info(inst.op).signature != ir::Signature::IntCompare || function[block].loop_depth == 0) continue;
      if (function.constant(inst.args[0]) || function.constant(inst.args[1])) ++count;
    }
  }
  return count >= kFewestComparisons;
}

/// Edits the branches of each decision so that they lead one way, and leaves values to be replaced by lookups.
class Tabulator {
 public:
  explicit Tabulator(Kernel& kernel)
      : analyses_(kernel.analyses()), function_(kernel.edit()), keys_(function_), is_taken_(function_.blocks.size()) {}

  Replacements run() {
    for (BlockId block : function_.order) {
      if (analyses_.loops.innermost(block) == LoopId::none || !analyses_.dominators.reachable(block)) continue;
      if (is_taken_[block] != 0 || replacements_.size() >= kMostLookups) continue;
      const bool branches = function_[block].terminator == ir::Terminator::Branch;
      if (branches && is_data(keys_.of(function_[block].condition), block)) tabulate_branches(block);
      for (ValueId value : function_.insts_of(block)) {
        if (is_data(keys_.of(value), block) && !keys_.is_part(value)) tabulate_value(value);
      }
    }
    return std::move(replacements_);
  }

 private:
  /// Tests of a counter or of an invariant are better settled outside the loop.
  bool is_data(ValueId key, BlockId block) const {
    if (key == ValueId::none || analyses_.evolution.is_invariant(key, analyses_.loops.innermost(block))) return false;
    return function_[key].op != Op::Phi || !analyses_.evolution.induction(key);
  }

  static std::optional<Replacement> replacement_for(Sampler& sampler, ValueId key, ir::Type type,
                                                    const std::function<std::int64_t()>& outcome) {
    if (sampler.comparisons() < kFewestComparisons) return std::nullopt;
    const StepFunction function = sampler.sample(outcome);
    const std::optional<Lookup> lookup = choose_lookup(function, type, sampler.comparisons());
    return lookup ? std::optional(Replacement{key, function, *lookup}) : std::nullopt;
  }

  void tabulate_value(ValueId value) {
    if (ir::is_comparison(function_[value].op)) return;
    Sampler sampler(function_, keys_.of(value), std::array{value});
    const auto outcome = [&] { return sampler.value_of(value); };
    if (auto found = replacement_for(sampler, keys_.of(value), function_[value].type, outcome)) {
      replacements_.emplace(value, std::move(*found));
    }
  }

  void tabulate_branches(BlockId head) {
    const std::optional<Decision> decision = find_decision(analyses_, keys_, head);
    if (!decision) return;
    for (BlockId block : decision->blocks) is_taken_[block] = 1;
    ir::Values values;
    for (BlockId block : decision->blocks) {
      if (function_[block].terminator == ir::Terminator::Branch) values.push_back(function_[block].condition);
    }
    const ir::Values phis = differing_phis(*decision, values);
    Sampler sampler(function_, decision->key, values);
    const bool has_changed = decision->join == BlockId::none ? replace_last_branch(*decision, sampler)
                                                             : replace_phis(*decision, sampler, phis);
    if (has_changed) steer_to_last(*decision);
  }

  /// Those of the join that do not get the same value on every way. Their inputs are added to `values`.
  ir::Values differing_phis(const Decision& decision, ir::Values& values) const {
    ir::Values phis;
    if (decision.join == BlockId::none) return phis;
    for (ValueId phi : phis_of(function_, decision.join)) {
      ir::Values inputs;
      for (BlockId block : decision.blocks) {
        if (function_[decision.join].predecessors.contains(block)) inputs.push_back(input_from(function_, phi, block));
      }
      if (std::ranges::count(inputs, inputs[0]) == std::ssize(inputs)) continue;
      phis.push_back(phi);
      values.append(inputs);
    }
    return phis;
  }

  /// The edge by which the present sample leaves.
  std::pair<BlockId, BlockId> way_out(const Decision& decision, const Sampler& sampler) const {
    BlockId from = BlockId::none;
    BlockId to = decision.blocks[0];
    for (BlockId id : decision.blocks) {
      if (id != to) continue;
      const ir::Block& block = function_[id];
      const bool takes_second = block.terminator == ir::Terminator::Branch && sampler.value_of(block.condition) == 0;
      from = std::exchange(to, block.targets[takes_second ? 1 : 0]);
    }
    return {from, to};
  }

  /// A value at the end of the decision's last block, for the copier to replace.
  ValueId add_placeholder(const Decision& decision, ir::Type type, Replacement replacement) {
    const std::uint32_t line = function_[function_[decision.blocks[0]].condition].line;
    const ValueId value = function_.append(decision.blocks.back(), {.op = Op::Poison, .type = type, .line = line});
    replacements_.emplace(value, std::move(replacement));
    return value;
  }

  bool replace_last_branch(const Decision& decision, Sampler& sampler) {
    const BlockId last = decision.blocks.back();
    const auto outcome = [&] { return way_out(decision, sampler).second == function_[last].targets[0] ? 1 : 0; };
    std::optional<Replacement> found = replacement_for(sampler, decision.key, ir::kBool, outcome);
    if (found) function_[last].condition = add_placeholder(decision, ir::kBool, std::move(*found));
    return found.has_value();
  }

  bool replace_phis(const Decision& decision, Sampler& sampler, const ir::Values& phis) {
    std::vector<Replacement> all;
    for (ValueId phi : phis) {
      const auto outcome = [&] {
        return sampler.value_of(input_from(function_, phi, way_out(decision, sampler).first));
      };
      std::optional<Replacement> found = replacement_for(sampler, decision.key, function_[phi].type, outcome);
      if (!found) return false;
      all.push_back(std::move(*found));
    }
    const auto& sides = function_[decision.join].predecessors;
    const auto side = std::ranges::find(sides, decision.blocks.back()) - sides.begin();
    for (std::size_t k = 0; k < phis.size(); ++k) {
      const ValueId value = add_placeholder(decision, function_[phis[k]].type, std::move(all[k]));
      function_.mutable_args(phis[k])[side] = value;
    }
    return !phis.empty();
  }

  void steer_to_last(const Decision& decision) {
    for (BlockId block = decision.blocks.back(); block != decision.blocks[0];) {
      const BlockId before = function_[block].predecessors[0];
      if (function_[before].terminator == ir::Terminator::Branch) {
        const std::int64_t is_first = function_[before].targets[0] == block ? 1 : 0;
        function_[before].condition = function_.insts.add({.op = Op::Const, .type = ir::kBool, .imm = is_first});
      }
      block = before;
    }
  }

  const analysis::Analyses& analyses_;
  ir::Function& function_;
  Keys keys_;
  ir::Table<BlockId, std::uint8_t> is_taken_;
  Replacements replacements_;
};

class LookupCopier : public Copier {
 public:
  LookupCopier(Kernel& kernel, ir::Builder& builder, const Replacements& replacements)
      : Copier(kernel.analyses(), builder), replacements_(replacements) {}

 private:
  ValueId translate(ValueId value) override {
    const auto found = replacements_.find(value);
    if (found == replacements_.end()) return Copier::translate(value);
    const auto& [key, function, lookup] = found->second;
    return write_lookup(builder_, lookup, function, mapped(key), source_[value].type);
  }

  const Replacements& replacements_;
};

}  // namespace

void tabulate_comparisons(Kernel& kernel) {
  if (!has_enough_comparisons(kernel.function())) return;
  const Replacements replacements = Tabulator(kernel).run();
  if (!replacements.empty()) kernel.replace(copy_with<LookupCopier>(kernel, replacements));
}

}  // namespace lanewise::opt
