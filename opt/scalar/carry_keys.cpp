#include "opt/scalar/carry_keys.h"

#include "opt/scalar/alike.h"
#include "opt/scalar/choices.h"
#include "opt/scalar/early_loads.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr std::size_t kMostKeyValues = 48;
constexpr std::size_t kMostPhis = 16;
constexpr int kMostKeySteps = 512;

/// Carries the keys of one phi, which is offered one value.
class KeyCarrier {
 public:
  KeyCarrier(Kernel& kernel, Editor& editor, ValueId phi, const Choices& choices)
      : kernel_(kernel),
        analyses_(kernel.analyses()),
        function_(kernel.function()),
        accesses_(kernel.accesses()),
        editor_(editor),
        id_(analyses_.evolution.carrier(phi)),
        loop_(analyses_.loops[id_]),
        choices_(choices),
        phi_(phi),
        derived_{phi} {}

  void run() {
    Values comparisons;
    for (BlockId block : loop_.blocks) {
      for (ValueId value : function_.insts_of(block)) {
        const auto args = function_.args(value);
        if (std::ranges::none_of(args, [&](ValueId arg) { return derived_.contains(arg); })) continue;
        if (derived_.size() + comparisons.size() == kMostKeyValues) return;
        if (is_derived(value)) {
          derived_.push_back(value);
        } else if (ir::is_comparison(function_[value].op)) {
          comparisons.push_back(value);
        }
      }
    }

    first_values_.resize(derived_.size(), ValueId::none);
    first_values_[0] = function_[phi_].args[0];
    bool has_carried = false;
    for (ValueId comparison : comparisons) {
      const ir::Inst test = function_[comparison];
      const int side = derived_.contains(test.args[0]) ? 0 : 1;
      has_carried |= carry(test.args[side], test.args[1 - side]);
    }
    if (!has_carried) return;
    for (BlockId block : loop_.blocks) check_only_first_value(block);
  }

 private:
  bool is_invariant(ValueId value) const { return analyses_.evolution.is_invariant(value, id_); }

  /// Whether it changes only when the phi does.
  bool is_derived(ValueId value) const {
    const ir::Inst& inst = function_[value];
    const bool is_steady_load =
        inst.op == Op::Load && is_plain_access(inst) && !accesses_.writes(id_, accesses_.storage_of(value));
    const auto is_steady = [&](ValueId arg) { return is_invariant(arg) || derived_.contains(arg); };
    return (is_steady_load || ir::has(inst.op, ir::kLanewise)) && std::ranges::all_of(function_.args(inst), is_steady);
  }

  /// Whether `rival` is what `key` would be if the phi took the offer.
  bool is_of_offer(ValueId key, ValueId rival) {
    if (key == phi_) return are_alike(function_, rival, choices_.offers[0].value);
    if (is_invariant(key)) return rival == key;
    const ir::Inst& ours = function_[key];
    const ir::Inst& theirs = function_[rival];
    if (++steps_ > kMostKeySteps || !is_same_operation(ours, theirs)) return false;
    const auto matches = [&](ValueId a, ValueId b) { return is_of_offer(a, b); };
    if (std::ranges::equal(function_.args(ours), function_.args(theirs), matches)) return true;
    return ir::has(ours.op, ir::kCommutes) && matches(ours.args[0], theirs.args[1]) &&
           matches(ours.args[1], theirs.args[0]);
  }

  /// Whether `block` has started in each iteration in which the phi takes the offer.
  bool precedes_offers(BlockId block) const {
    return std::ranges::all_of(choices_.offers, [&](const Choices::Offer& offer) {
      return analyses_.dominators.dominates(block, offer.block);
    });
  }

  bool carry(ValueId key, ValueId rival) {
    if (key == phi_ || editor_.is_replaced(key) || !is_of_offer(key, rival)) return false;
    if (!precedes_offers(function_[rival].block)) return false;
    const ir::Inst like = function_[key];
    const ValueId carried = editor_.loop_phi(loop_.header, first_value(key), like.spelling, like.line);

    // The key is chosen just as the phi is. A select goes last in its block, where the rival is sure to be known.
    Values mirrors;
    const auto mirror_of = [&](ValueId value) {
      const auto* link = std::ranges::find(choices_.links, value);
      return value == phi_ ? carried : link == choices_.links.end() ? rival : mirrors[link - choices_.links.begin()];
    };
    for (ValueId link : choices_.links) {
      const ir::Inst choice = function_[link];
      Values inputs;
      for (ValueId alternative : alternatives_of(function_, link)) inputs.push_back(mirror_of(alternative));
      editor_.move_to_end(choice.block);
      mirrors.push_back(choice.op == Op::Phi
                            ? editor_.phi(choice.block, inputs, like.spelling, like.line)
                            : editor_.op(Op::Select, like.type, {choice.args[0], inputs[0], inputs[1]}));
    }
    editor_.set_next(carried, mirrors.back());
    editor_.replace(key, carried);
    note_subscripts(key);
    return true;
  }

  /// What an invariant or a derived value is in the first iteration.
  ValueId first_value(ValueId value) {
    if (is_invariant(value)) return value;
    ValueId& first = first_values_[std::ranges::find(derived_, value) - derived_.begin()];
    if (first != ValueId::none) return first;
    ir::Inst inst = function_[value];
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = first_value(inst.args[k]);
    editor_.move_to_end(loop_.preheader);
    return first = inst.op == Op::Load ? emit_early_load(editor_, value, inst.args[1]) : editor_.emit(inst);
  }

  /// Notes the subscripts of a key. The rival's ran, so they are in bounds whenever the phi has taken an offer.
  void note_subscripts(ValueId key) {
    if (key == phi_ || is_invariant(key) || parts_of_keys_.contains(key)) return;
    parts_of_keys_.push_back(key);
    for (ValueId arg : function_.args(key)) note_subscripts(arg);
  }

  bool holds_for_offers(const ir::Inst& test) const {
    const auto is_tested_link = [&](ValueId value) {
      const ir::Inst& link = function_[value];
      return link.op == Op::Subscript && link.args[1] == test.args[0] && link.args[3] == test.args[1];
    };
    const auto is_in_bounds = [&](const Choices::Offer& offer) {
      return kernel_.prover().in_bounds(offer.value, test.args[1], offer.block);
    };
    if (test.op != Op::ULt || !is_invariant(test.args[1])) return false;
    return std::ranges::any_of(parts_of_keys_, is_tested_link) ||
           (test.args[0] == phi_ && std::ranges::all_of(choices_.offers, is_in_bounds));
  }

  /// A check that the first value must pass before any offer is taken, and that no offer fails, is one of that value.
  void check_only_first_value(BlockId id) {
    const ir::Block& block = function_[id];
    if (!derived_.contains(block.condition) || !fails_at_once(function_, block.targets[1])) return;
    if (!precedes_offers(block.targets[0]) || function_[block.targets[0]].predecessors.size() != 1) return;
    if (!holds_for_offers(function_[block.condition])) return;
    const ValueId failure = function_[block.targets[1]].last;
    const auto is_steady = [&](ValueId arg) { return is_invariant(arg) || derived_.contains(arg); };
    if (function_[block.targets[1]].first != failure || !std::ranges::all_of(function_.args(failure), is_steady))
      return;

    ir::Function& function = editor_.function();
    function[id].condition = first_value(block.condition);
    for (int k = 0; k < function[failure].arg_count; ++k) {
      const ValueId reported = first_value(function[failure].args[k]);
      function[failure].args[k] = reported;
    }
  }

  Kernel& kernel_;
  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const LoopAccesses& accesses_;
  Editor& editor_;
  LoopId id_;
  const analysis::Loop& loop_;
  const Choices& choices_;
  ValueId phi_;
  Values derived_;  // The phi, and what changes only with it.
  Values first_values_;
  Values parts_of_keys_;
  int steps_ = 0;
};

}  // namespace

void carry_keys(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  Editor editor(kernel);
  for (const analysis::Loop& loop : analyses.loops.all()) {
    const Values phis = phis_of(kernel.function(), loop.header);
    if (phis.size() > kMostPhis) continue;
    for (ValueId phi : phis) {
      const Choices choices = choices_of(analyses, phi);
      const auto is_first = [&](const Choices::Offer& offer) { return offer.value == choices.offers[0].value; };
      if (choices.offers.empty() || !std::ranges::all_of(choices.offers, is_first)) continue;
      KeyCarrier(kernel, editor, phi, choices).run();
    }
  }
  editor.finish();
}

}  // namespace lanewise::opt
