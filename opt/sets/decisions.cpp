#include "opt/sets/decisions.h"

#include "ir/evaluate.h"

namespace lanewise::opt {

using ir::BlockId;
using ir::kNoValue;
using ir::Op;
using ir::ValueId;

namespace {

/// Sampling takes the square of these.
constexpr std::size_t kMostNodes = 800;
constexpr std::size_t kMostBlocks = 128;

bool compares_integers(const ir::Inst& inst) { return ir::info(inst.op).signature == ir::Signature::IntCompare; }

}  // namespace

Keys::Keys(const ir::Function& function) : function_(function), facts_(function.insts.size()) {
  for (BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      facts_[value].key = key_of(inst);
      if (facts_[value].key == kNoValue || compares_integers(inst)) continue;
      for (ValueId arg : function.args(inst)) facts_[arg].is_part = true;
    }
  }
}

ValueId Keys::key_of(const ir::Inst& inst) const {
  if (compares_integers(inst)) {
    const bool is_left_constant = function_.constant(inst.args[0]).has_value();
    if (is_left_constant == function_.constant(inst.args[1]).has_value()) return kNoValue;
    const ValueId compared = inst.args[is_left_constant ? 1 : 0];
    const ir::Inst& source = function_[compared];
    return ir::is_extension(source.op) && function_[source.args[0]].type.is_integer() ? source.args[0] : compared;
  }
  const bool is_logic = inst.type.is_bool() && (inst.op == Op::And || inst.op == Op::Or || inst.op == Op::Not);
  if (!is_logic && inst.op != Op::Select) return kNoValue;
  const ValueId key = of(inst.args[0]);
  const auto is_decided = [&](ValueId arg) { return is_decided_by(arg, key); };
  return key != kNoValue && std::ranges::all_of(function_.args(inst), is_decided) ? key : kNoValue;
}

Sampler::Sampler(const ir::Function& function, ValueId key, std::span<const ValueId> values)
    : function_(function), nodes_{{key}}, places_{{key, 0}} {
  const ir::Type type = function[key].type;
  // A comparison with or without a sign, or an extension, changes at these two as well.
  samples_ = {0, ir::as_unsigned(type, ir::signed_min(type))};
  for (ValueId value : values) add(value, 0);
  if (is_too_large_) comparisons_ = 0;
  std::ranges::sort(samples_);
  samples_.erase(std::unique(samples_.begin(), samples_.end()), samples_.end());
}

int Sampler::add(ValueId value, int depth) {
  if (const auto known = places_.find(value); known != places_.end()) return known->second;
  is_too_large_ |= nodes_.size() + depth > kMostNodes;
  if (is_too_large_) return 0;
  const ir::Inst& inst = function_[value];
  Node node{.value = value, .number = inst.imm};
  for (int k = 0; k < inst.arg_count; ++k) node.args[k] = add(inst.args[k], depth + 1);
  if (compares_integers(inst)) {
    const std::uint64_t constant = function_[inst.args[function_.constant(inst.args[0]) ? 0 : 1]].imm;
    for (const std::uint64_t sample : {constant, constant + 1}) {
      samples_.push_back(ir::as_unsigned(function_[nodes_[0].value].type, static_cast<std::int64_t>(sample)));
    }
    ++comparisons_;
  }
  nodes_.push_back(node);
  return places_[value] = static_cast<int>(nodes_.size()) - 1;
}

std::int64_t Sampler::value_of(ValueId value) const { return nodes_[places_.at(value)].number; }

StepFunction Sampler::sample(const std::function<std::int64_t()>& outcome) {
  const ir::Type type = function_[nodes_[0].value].type;
  std::vector<StepFunction::Step> steps;
  for (const std::uint64_t sample : samples_) {
    nodes_[0].number = ir::canonical(type, static_cast<std::int64_t>(sample));
    for (Node& node : std::span(nodes_).subspan(1)) {
      const ir::Inst& inst = function_[node.value];
      if (inst.op == Op::Const) continue;
      std::array<std::int64_t, 3> args{};
      for (int k = 0; k < inst.arg_count; ++k) args[k] = nodes_[node.args[k]].number;
      const ir::Type operand = function_[inst.args[inst.arg_count - 1]].type;
      node.number = ir::evaluate(inst.op, inst.type, operand, std::span(args).first(inst.arg_count));
    }
    steps.push_back({sample, outcome()});
  }
  return {type, steps};
}

ValueId input_from(const ir::Function& function, ValueId phi, BlockId from) {
  const auto& predecessors = function[function[phi].block].predecessors;
  return function.args(phi)[std::ranges::find(predecessors, from) - predecessors.begin()];
}

namespace {

/// Takes in one block after another, and remembers the last time that they made a decision.
class DecisionFinder {
 public:
  DecisionFinder(const analysis::Analyses& analyses, const Keys& keys, BlockId head)
      : loops_(analyses.loops), function_(analyses.function), keys_(keys), loop_(loops_.innermost(head)) {
    key_ = keys.of(function_[head].condition);
    take(head);
  }

  std::optional<Decision> run() {
    constexpr int kMostEnds = 2;
    std::size_t size = 0;
    BlockId join = BlockId::none;
    while (blocks_.size() < kMostBlocks) {
      const auto is_closed = [](const Exit& exit) { return !exit.only_decides; };
      const auto is_ready = [&](const Exit& exit) {
        return exit.only_decides && exit.sources.size() == function_[exit.target].predecessors.size();
      };
      const auto next = std::ranges::find_if(exits_, is_ready);
      if (next == exits_.end() || std::ranges::count_if(exits_, is_closed) > kMostEnds) break;
      const BlockId block = next->target;
      exits_.erase(next);
      take(block);
      if (!ends_in_one() && !ends_in_two()) continue;
      size = blocks_.size();
      join = exits_.size() == 1 ? exits_[0].target : BlockId::none;
    }
    blocks_.resize(size);
    return size == 0 ? std::nullopt : std::optional(Decision{key_, blocks_, join});
  }

 private:
  struct Exit {
    BlockId target;
    bool only_decides;
    std::vector<BlockId> sources;
    bool gets_same_values = true;
    bool gets_decided_values = true;  // Each phi gets the same, or else what the key decides.
  };

  bool only_decides(BlockId id) const {
    const ir::Block& block = function_[id];
    if (loops_.innermost(id) != loop_ || loops_[loop_].header == id || loops_[loop_].latch == id) return false;
    for (ValueId value : function_.insts_of(id)) {
      const bool extends_key = ir::is_extension(function_[value].op) && function_[value].args[0] == key_;
      if (keys_.of(value) != key_ && !extends_key) return false;
    }
    if (block.terminator == ir::Terminator::Branch) return keys_.of(block.condition) == key_;
    return block.terminator == ir::Terminator::Jump;
  }

  void take(BlockId block) {
    blocks_.push_back(block);
    for (BlockId target : function_[block].successors()) {
      auto exit = std::ranges::find(exits_, target, &Exit::target);
      if (exit == exits_.end()) exit = exits_.insert(exit, {target, only_decides(target)});
      exit->sources.push_back(block);
      for (ValueId phi : phis_of(function_, target)) {
        const ValueId first = input_from(function_, phi, exit->sources[0]);
        const ValueId input = input_from(function_, phi, block);
        exit->gets_same_values &= input == first;
        exit->gets_decided_values &=
            input == first || (keys_.is_decided_by(input, key_) && keys_.is_decided_by(first, key_));
      }
    }
  }

  bool ends_in_one() const { return exits_.size() == 1 && exits_[0].gets_decided_values; }
  bool ends_in_two() const {
    const auto suits = [&](const Exit& exit) { return exit.gets_same_values && exit.sources.back() == blocks_.back(); };
    return exits_.size() == 2 && std::ranges::all_of(exits_, suits);
  }

  const analysis::Loops& loops_;
  const ir::Function& function_;
  const Keys& keys_;
  analysis::LoopId loop_;
  ValueId key_;
  std::vector<BlockId> blocks_;
  std::vector<Exit> exits_;
};

}  // namespace

std::optional<Decision> find_decision(const analysis::Analyses& analyses, const Keys& keys, BlockId head) {
  return DecisionFinder(analyses, keys, head).run();
}

}  // namespace lanewise::opt
