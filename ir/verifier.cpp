#include "ir/verifier.h"

#include <string>

#include "ir/flow.h"
#include "ir/printer.h"
#include "ir/typing.h"

namespace lanewise::ir {
namespace {

bool is_lowered_by_planner(const Inst& inst) {
  switch (inst.op) {
    case Op::Subscript:
    case Op::ClearPartials:
    case Op::AddPartial:
    case Op::SumPartials:
    case Op::Active:
    case Op::AnyLane:
    case Op::FirstLane:
    case Op::Leave:
    case Op::Require: return true;
    default: return false;
  }
}

/// Each step relies on those before it, so that a malformed function is never followed out of its tables.
class Verifier {
 public:
  Verifier(const Function& function, Form form) : function_(function), form_(form), rank_(function.insts.size()) {}

  void run() {
    check_order();
    for_each_block(&Verifier::check_list);
    for_each_block(&Verifier::check_terminator);
    listings_.resize(function_.blocks.size());
    for_each_block(&Verifier::count_listings);
    for_each_block(&Verifier::check_edges);
    for_each_block(&Verifier::check_loop_header);
    dominators_ = dominator_tree(function_);
    for_each_block(&Verifier::check_reducible);
    for_each_block(&Verifier::check_instructions);
  }

 private:
  void for_each_block(void (Verifier::*check)(const Block&)) {
    for (BlockId block : function_.order) {
      block_ = block;
      value_ = ValueId::none;
      (this->*check)(function_[block]);
    }
  }

  [[noreturn]] void fail(const std::string& rule) const {
    std::string message = rule;
    if (block_ != BlockId::none) message += ", in " + name_of(block_);
    if (value_ != ValueId::none) {
      const Inst& inst = function_[value_];
      message += " at %" + std::to_string(index_of(value_)) + " = ";
      message.append(info(inst.op).text).append(" ").append(name_of(inst.type));
      for (ValueId arg : function_.args(inst)) {
        message += " " + name_of(function_, arg);
        if (function_.insts.contains(arg)) message += ":" + name_of(function_[arg].type);
      }
      if (inst.line != 0) message += " (line " + std::to_string(inst.line) + ")";
    }
    throw VerifyError(message);
  }
  void require(bool holds, const char* rule) const {
    if (!holds) fail(rule);
  }

  bool in_use(BlockId block) const { return positions_.contains(block) && positions_[block] != kNotInOrder; }
  bool is_back_edge(BlockId from) const { return positions_[from] >= positions_[block_]; }
  bool is_poison(ValueId value) const { return function_[value].op == Op::Poison; }

  void check_order() {
    const auto& order = function_.order;
    require(!order.empty() && order[0] == BlockId::entry, "the order must start at the entry");
    for (BlockId block : order)
      require(function_.blocks.contains(block), "the order names a block that does not exist");
    positions_ = block_positions(function_);
    for (std::size_t k = 0; k < order.size(); ++k) require(positions_[order[k]] == k, "the order lists a block twice");
    require(function_[BlockId::entry].predecessors.empty(), "the entry has a predecessor");
  }

  void check_list(const Block& block) {
    bool past_phis = false;
    std::uint32_t rank = 0;
    for (ValueId value : function_.insts_of(block_)) {
      require(function_.insts.contains(value), "a link leads to no instruction");
      const Inst& inst = function_[value];
      const bool is_long = inst.arg_count > Inst::kInlineArgs;
      require(!is_long || std::size_t{index_of(inst.args[0])} + inst.arg_count <= function_.long_args.size(),
              "an operand list lies outside its table");
      value_ = value;
      require(rank_[value] == 0, "an instruction is linked twice");
      require(inst.block == block_, "an instruction names another block as its own");
      require(!has(inst.op, kFloating), "a constant is linked into a block");
      require(inst.op != Op::Phi || !past_phis, "phis must come first");
      require(inst.op != Op::Fail || (inst.next == ValueId::none && block.terminator == Terminator::Fail),
              "a fail must end a failing block");
      past_phis = inst.op != Op::Phi;
      rank_[value] = ++rank;
    }
    require(block.last == value_, "the block's last instruction is not the end of its list");
  }

  void check_terminator(const Block& block) {
    require(block.terminator != Terminator::None, "the block does not end");
    for (BlockId target : block.successors()) require(in_use(target), "a target is not in the order");
    if (block.terminator == Terminator::Fail) {
      require(block.last != ValueId::none && function_[block.last].op == Op::Fail,
              "a failing block must end in a fail");
    }
    if (block.terminator == Terminator::Branch) {
      require(block.targets[0] != block.targets[1], "the targets of a branch must differ");
      require(function_.insts.contains(block.condition) && function_[block.condition].type == kBool,
              "a branch needs a scalar bool");
    }
    if (block.source_loop >= 0 && function_.info) {
      require(block.source_loop < std::ssize(function_.info->loops), "the source loop does not exist");
    }
  }

  void count_listings(const Block& block) {
    for (BlockId from : block.predecessors) {
      if (!in_use(from)) continue;
      for (const int side : {0, 1}) listings_[from][side] += function_[from].targets[side] == block_ ? 1 : 0;
    }
  }

  void check_edges(const Block& block) {
    for (std::size_t side = 0; side < block.successors().size(); ++side) {
      require(listings_[block_][side] == 1, "a target must list the block as a predecessor once");
    }
    for (BlockId from : block.predecessors) {
      require(in_use(from) && std::ranges::count(function_[from].successors(), block_) == 1,
              "a predecessor does not lead to the block");
    }
  }

  void check_loop_header(const Block& block) {
    const auto& from = block.predecessors;
    if (std::ranges::none_of(from, [&](BlockId other) { return is_back_edge(other); })) return;
    require(from.size() == 2 && !is_back_edge(from[0]), "a loop header's predecessors must be its preheader and latch");
    require(function_[from[0]].terminator == Terminator::Jump, "a preheader must end in a jump");
  }

  void check_reducible(const Block& block) {
    for (BlockId from : block.predecessors) {
      require(!is_back_edge(from) || !dominators_.has(from) || dominators_.is_ancestor(block_, from),
              "a loop's header must dominate its latch");
    }
  }

  void check_instructions(const Block& block) {
    for (ValueId value : function_.insts_of(block_)) {
      value_ = value;
      const Inst& inst = function_[value];
      for (ValueId arg : function_.args(inst)) check_defined(arg);
      require(is_well_typed(function_, inst), "wrong types or immediate");
      check_form(inst);
      if (inst.op == Op::Phi) {
        check_phi(block, inst);
      } else {
        for (ValueId arg : function_.args(inst)) check_use(arg, rank_[value]);
      }
    }
    value_ = ValueId::none;
    if (block.terminator == Terminator::Branch) {
      check_defined(block.condition);
      check_use(block.condition, kAtEnd);
    }
  }

  void check_defined(ValueId value) const {
    require(function_.insts.contains(value), "an operand does not exist");
    const Inst& inst = function_[value];
    if (has(inst.op, kFloating)) {
      require(is_well_typed(function_, inst), "a constant is malformed");
    } else {
      require(rank_[value] != 0, "an operand is in no block");
    }
  }

  void check_form(const Inst& inst) const {
    const bool touches_array = has(inst.op, kReads) || has(inst.op, kWrites);
    if (inst.array != ArrayId::none) {
      require(function_.info && function_.info->arrays.contains(inst.array), "the array does not exist");
    }
    const auto args = function_.args(inst);
    if (form_ != Form::Plan) {
      const auto is_vector = [&](ValueId arg) { return function_[arg].type.is_vector(); };
      require(!inst.type.is_vector() && std::ranges::none_of(args, is_vector), "vectors belong to plans");
      require(!touches_array || inst.array != ArrayId::none, "an access must name its array");
    } else {
      const bool has_scalar_mask = touches_array && function_[args.back()].type == kBool;
      require(!is_lowered_by_planner(inst) && !has_scalar_mask, "a plan must have lowered this");
    }
  }

  void check_phi(const Block& block, const Inst& phi) const {
    const auto inputs = function_.args(phi);
    require(inputs.size() == block.predecessors.size(), "a phi needs one input for each predecessor");
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const BlockId from = block.predecessors[k];
      if (!dominators_.has(from)) {
        require(form_ != Form::Ssa || is_poison(inputs[k]), "an input from an unreachable block must be poison");
      } else if (is_live_edge(function_, from, block_)) {
        require(form_ != Form::Ssa || !is_poison(inputs[k]), "an input from a reachable block is poison");
        check_available(inputs[k], from, kAtEnd);
      }
    }
  }

  void check_use(ValueId value, std::uint32_t rank) const {
    if (!dominators_.has(block_)) return;
    require(form_ != Form::Ssa || !is_poison(value), "reachable code uses poison");
    check_available(value, block_, rank);
  }

  void check_available(ValueId value, BlockId where, std::uint32_t rank) const {
    const Inst& definition = function_[value];
    if (has(definition.op, kFloating)) return;
    if (definition.block == where ? rank_[value] < rank : dominators_.is_ancestor(definition.block, where)) return;
    fail("the definition of " + name_of(function_, value) + " in " + name_of(definition.block) +
         " does not dominate its use");
  }

  static constexpr std::uint32_t kAtEnd = ~0U;

  const Function& function_;
  Form form_;
  Table<ValueId, std::uint32_t> rank_;  // Within its block, from 1; 0 if in none.
  Table<BlockId, std::uint32_t> positions_;
  Table<BlockId, std::array<std::uint32_t, 2>> listings_;  // How often each target has the block as a predecessor.
  Tree<BlockId> dominators_;
  BlockId block_ = BlockId::none;  // What is being checked, for the message.
  ValueId value_ = ValueId::none;
};

}  // namespace

void verify(const Function& function, Form form) { Verifier(function, form).run(); }

}  // namespace lanewise::ir
