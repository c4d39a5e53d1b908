#include "analysis/recurrences.h"

#include <bit>
#include <limits>

namespace lanewise::analysis {

using ir::Op;
using ir::ValueId;

namespace {

bool rounds(Op op) { return op == Op::FAdd || op == Op::FSub || op == Op::FMul || op == Op::Fma; }
bool needs_fast(const ir::Inst& inst) { return rounds(inst.op) && (inst.flags & ir::kFast) == 0; }

/// The associative operation by which an instruction folds its other operands into the operand `side`, if it does.
std::optional<Op> folding(const ir::Inst& inst, std::size_t side) {
  switch (inst.op) {
    case Op::Sub: return side == 0 ? std::optional(Op::Add) : std::nullopt;
    case Op::FSub: return side == 0 ? std::optional(Op::FAdd) : std::nullopt;
    case Op::Fma: return side == 2 ? std::optional(Op::FAdd) : std::nullopt;
    case Op::FAdd:
    case Op::FMul: return inst.op;
    // With the sides the other way round, a NaN would make the fold forget what came before it.
    case Op::FMin:
    case Op::FMax: return side == 0 ? std::optional(inst.op) : std::nullopt;
    default: return ir::has(inst.op, ir::kAssociates) ? std::optional(inst.op) : std::nullopt;
  }
}

/// Setting a flag is an `or`, and clearing it an `and`.
std::optional<Op> folding_by_assignment(const ir::Function& function, const ir::Values& assigned) {
  const std::optional<std::int64_t> constant = function.constant(assigned[0]);
  const bool agree = std::ranges::count(assigned, assigned[0]) == std::ssize(assigned);
  if (!constant || !agree || !function[assigned[0]].type.is_bool()) return std::nullopt;
  return *constant != 0 ? Op::Or : Op::And;
}

/// Which operand is a link, if exactly one is.
template <class IsLink>
std::optional<std::size_t> linked_side(std::span<const ValueId> args, IsLink is_link) {
  if (std::ranges::count_if(args, is_link) != 1) return std::nullopt;
  return std::ranges::find_if(args, is_link) - args.begin();
}

}  // namespace

Recurrences::Recurrences(const Analyses& analyses, LoopId loop)
    : function_(analyses.function),
      header_(analyses.loops[loop].header),
      first_use_(function_.insts.size(), -1),
      reached_from_(function_.insts.size(), ValueId::none) {
  constexpr std::size_t kUsualUses = 128;
  uses_.reserve(kUsualUses);
  for (ir::BlockId id : analyses.loops[loop].blocks) {
    const ir::Block& block = function_[id];
    for (ValueId value : function_.insts_of(id)) {
      // A `result` only names the value that the loop ends with.
      if (function_[value].op == Op::Result) continue;
      for (ValueId arg : function_.args(value)) add_use(arg, value);
    }
    if (block.terminator == ir::Terminator::Branch) add_use(block.condition, ValueId::none);
    for (ir::BlockId target : block.successors()) {
      if (id == header_ || function_[target].terminator != ir::Terminator::Fail) continue;
      for (ValueId value : function_.insts_of(target)) {
        for (ValueId arg : function_.args(value)) add_use(arg, ValueId::none);
      }
    }
  }
}

void Recurrences::add_use(ValueId value, ValueId user) {
  uses_.push_back({user, first_use_[value]});
  first_use_[value] = static_cast<int>(uses_.size()) - 1;
}

ir::Values Recurrences::reach(ValueId phi) const {
  ir::Values reached{phi};
  reached_from_[phi] = phi;
  bool is_observed = false;
  for (std::size_t k = 0; k < reached.size() && !is_observed; ++k) {
    for (int use = first_use_[reached[k]]; use >= 0 && !is_observed; use = uses_[use].next) {
      const ValueId user = uses_[use].user;
      is_observed = user == ValueId::none;
      if (!is_observed && std::exchange(reached_from_[user], phi) != phi) reached.push_back(user);
    }
  }
  for (ValueId value : reached) reached_from_[value] = ValueId::none;
  return is_observed ? ir::Values{} : reached;
}

std::optional<Reduction> Recurrences::reduction(ValueId phi) const {
  ir::Values links = reach(phi);
  std::ranges::sort(links);
  const auto is_link = [&](ValueId value) { return std::ranges::binary_search(links, value); };
  const auto is_version = [&](ValueId value) { return is_link(value) || function_[value].op == Op::Poison; };
  if (!is_link(function_[phi].args[1])) return std::nullopt;

  Reduction reduction{};
  for (ValueId link : links) {
    const ir::Inst& inst = function_[link];
    const std::span<const ValueId> args = function_.args(inst);
    if (link == phi) continue;
    std::optional<Op> op;
    if (inst.op == Op::Phi || inst.op == Op::Select) {
      const bool is_choice = inst.op == Op::Phi ? inst.block != header_ : !is_link(args[0]);
      if (!is_choice) return std::nullopt;
      ir::Values others{args.subspan(inst.op == Op::Phi ? 0 : 1)};
      others.erase_if(is_version);
      if (others.empty()) continue;
      op = folding_by_assignment(function_, others);
    } else if (const std::optional<std::size_t> side = linked_side(args, is_link)) {
      op = folding(inst, *side);
    }
    if (!op || (!reduction.folds.empty() && *op != reduction.op)) return std::nullopt;
    reduction.op = *op;
    reduction.folds.push_back(link);
    reduction.needs_fast |= needs_fast(inst);
  }
  return reduction.folds.empty() ? std::nullopt : std::optional(reduction);
}

std::optional<Scan> as_scan(const ir::Function& function, std::span<const ValueId> cycle) {
  const auto is_link = [&](ValueId value) { return std::ranges::count(cycle, value) != 0; };
  Scan scan{Op::Select, false};
  for (ValueId link : cycle.subspan(1)) {
    const ir::Inst& inst = function[link];
    if (inst.op == Op::Select) {
      if (is_link(inst.args[0])) return std::nullopt;
      continue;
    }
    const std::optional<std::size_t> side = linked_side(function.args(inst), is_link);
    if (!side) return std::nullopt;
    const std::optional<Op> op = inst.op == Op::Fma ? std::nullopt : folding(inst, *side);
    if (!op || (scan.op != Op::Select && scan.op != *op)) return std::nullopt;
    scan.op = *op;
    scan.needs_fast |= needs_fast(inst);
  }
  return scan;
}

std::int64_t identity_of(Op op, ir::Type type) {
  const auto bits_of = [&](double value) -> std::int64_t {
    if (type == ir::kF32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return std::bit_cast<std::int64_t>(value);
  };
  switch (op) {
    case Op::Mul: return 1;
    case Op::And:
    case Op::UMin: return -1;
    case Op::SMin: return ir::signed_max(type);
    case Op::SMax: return ir::signed_min(type);
    case Op::FAdd: return bits_of(-0.0);
    case Op::FMul: return bits_of(1);
    case Op::FMin: return bits_of(std::numeric_limits<double>::infinity());
    case Op::FMax: return bits_of(-std::numeric_limits<double>::infinity());
    default: return 0;
  }
}

bool is_idempotent(Op op) { return op != Op::Add && op != Op::Mul && op != Op::Xor && !rounds(op); }

}  // namespace lanewise::analysis
