#include "analysis/shapes.h"

namespace lanewise::analysis {

using ir::BlockId;
using ir::Op;
using ir::ValueId;
using Kind = Shape::Kind;

namespace {

constexpr Shape kInvariant{Kind::Uniform, true, 0};
constexpr Shape kUniform{Kind::Uniform, false, 0};
constexpr Shape kVarying{Kind::Varying};

/// A value that is one or the other, alike in all lanes.
Shape either(Shape a, Shape b) {
  if (a.kind == Kind::Unknown) std::swap(a, b);
  const bool agree = b.kind == Kind::Unknown || (a.kind == b.kind && a.stride == b.stride);
  if (a.kind != Kind::Unknown && (!agree || !a.stride)) return kVarying;
  a.affine = false;
  return a;
}

Shape sum(Shape a, Shape b) {
  if (a.is_varying() || b.is_varying()) return kVarying;
  Shape result{a.is_uniform() && b.is_uniform() ? Kind::Uniform : Kind::Strided, a.affine && b.affine};
  if (a.stride && b.stride) result.stride = static_cast<std::uint64_t>(*a.stride) + *b.stride;
  return result;
}

Shape product(Shape a, Shape factor, std::optional<std::int64_t> constant) {
  if (a.is_varying() || !factor.is_uniform()) return kVarying;
  Shape result{a.kind, a.affine && factor.affine};
  if (a.is_uniform() || (a.stride && constant))
    result.stride = static_cast<std::uint64_t>(*a.stride) * constant.value_or(0);
  return result;
}

}  // namespace

Shapes::Shapes(const Analyses& analyses, LoopId loop, Assume assume)
    : analyses_(analyses), function_(analyses.function), loop_(loop) {
  scan(assume);
  // Without inner loops, every input is known before it is read.
  const bool is_innermost = analyses.loops[loop].children.empty();
  while (propagate() && !is_innermost) {
  }
  assumed_.erase_if([&](ValueId value) { return facts(value).shape.kind != Kind::Strided; });
}

void Shapes::scan(Assume assume) {
  std::uint32_t last_value = 0;
  std::uint32_t last_block = 0;
  ir::SmallVector<ValueId, 32> subscripts;
  for (BlockId block : analyses_.loops[loop_].blocks) {
    first_block_ = std::min(first_block_, ir::index_of(block));
    last_block = std::max(last_block, ir::index_of(block));
    for (ValueId value : function_.insts_of(block)) {
      const ir::Inst& inst = function_[value];
      first_value_ = std::min(first_value_, ir::index_of(value));
      last_value = std::max(last_value, ir::index_of(value));
      if (inst.op == Op::Subscript && assume == Assume::InSubscripts) subscripts.push_back(inst.args[1]);
      if (ir::has(inst.op, ir::kWrites) && !writes(inst.array))
        written_.push_back(function_.info->arrays[inst.array].storage);
    }
  }
  if (first_value_ <= last_value) facts_.resize(last_value - first_value_ + 1);
  blocks_.resize(last_block - first_block_ + 1);

  while (!subscripts.empty()) {
    const ValueId value = subscripts.back();
    subscripts.pop_back();
    if (!in_loop(value) || std::exchange(facts(value).is_subscript, true)) continue;
    const ir::Inst& inst = function_[value];
    if (ir::is_extension(inst.op)) assumed_.push_back(value);
    if (inst.op == Op::Add || inst.op == Op::Sub || inst.op == Op::Mul || inst.op == Op::Shl) {
      subscripts.append(function_.args(inst));
    }
  }
}

bool Shapes::writes(ir::ArrayId array) const { return written_.contains(function_.info->arrays[array].storage); }

Shape Shapes::operator[](ValueId value) const { return in_loop(value) ? facts(value).shape : kInvariant; }

Shape Shapes::at(ValueId value, BlockId user) const {
  if (!in_loop(value)) return kInvariant;
  if (!has_divergent_loop_) return facts(value).shape;
  const Loops& loops = analyses_.loops;
  LoopId left = loops.innermost(function_[value].block);
  for (; left != loop_ && !loops.contains(left, user); left = loops[left].parent) {
    if (is_divergent(left)) return kVarying;
  }
  return facts(value).shape;
}

bool Shapes::is_divergent(LoopId inner) const {
  const BlockId header = analyses_.loops[inner].header;
  return analyses_.loops.contains(loop_, header) && facts(header).heads_divergent_loop;
}

bool Shapes::splits_lanes(BlockId id, BlockId user) const {
  const ir::Block& block = function_[id];
  if (block.terminator != ir::Terminator::Branch) return false;
  const bool both_stay =
      analyses_.loops.contains(loop_, block.targets[0]) && analyses_.loops.contains(loop_, block.targets[1]);
  const Kind kind = at(block.condition, user).kind;
  return both_stay && kind != Kind::Uniform && kind != Kind::Unknown;
}

/// As seen from the loop `level`, in which an inner loop is one step.
BlockId Shapes::divergent_above(BlockId block, LoopId level) const {
  const LoopId child = analyses_.child_holding(block, level);
  return facts(child == LoopId::none ? block : analyses_.loops[child].preheader).divergent_above;
}

/// Whether only some of the lanes in `from` may take an edge out of `to`. Both are seen from the loop `level`.
bool Shapes::path_diverges(BlockId from, BlockId to, LoopId level) const {
  const LoopId child = analyses_.child_holding(to, level);
  if (child == LoopId::none ? splits_lanes(to, to) : is_divergent(child)) return true;
  const BlockId divergent = divergent_above(to, level);
  return divergent != BlockId::none && !analyses_.dominators.dominates(divergent, from);
}

/// Says whether that is news.
bool Shapes::mark_if_divergent(BlockId block) {
  const LoopId level = analyses_.loops.innermost(block);
  BlockFacts& known = facts(block);
  if (analyses_.loops[level].header == block || known.is_divergent) return false;
  const BlockId dominator = analyses_.dominators.parent(block);
  known.is_divergent = std::ranges::any_of(function_[block].predecessors, [&](BlockId predecessor) {
    return analyses_.dominators.reachable(predecessor) && path_diverges(dominator, predecessor, level);
  });
  known.divergent_above = known.is_divergent ? block : divergent_above(dominator, level);
  return known.is_divergent;
}

/// Every lane in the loop runs the blocks that dominate its latch, unless it has left.
bool Shapes::is_divergent_exit(BlockId block, LoopId inner) const {
  return path_diverges(analyses_.loops[inner].latch, block, inner);
}

bool Shapes::propagate() {
  bool changed = false;
  for (BlockId block : analyses_.loops[loop_].blocks) {
    if (!analyses_.dominators.reachable(block)) continue;
    changed |= mark_if_divergent(block);
    for (ValueId value : function_.insts_of(block)) {
      const Shape shape = function_[value].op == Op::Phi ? of_phi(value) : of_operation(value);
      changed |= std::exchange(facts(value).shape, shape) != shape;
    }
    for (BlockId target : function_[block].successors()) {
      if (!analyses_.loops.contains(loop_, target)) continue;
      for (LoopId left = analyses_.loops.innermost(block); !analyses_.loops.contains(left, target);
           left = analyses_.loops[left].parent) {
        if (is_divergent(left) || !is_divergent_exit(block, left)) continue;
        facts(analyses_.loops[left].header).heads_divergent_loop = true;
        has_divergent_loop_ = true;
        changed = true;
      }
    }
  }
  return changed;
}

Shape Shapes::of_phi(ValueId phi) const {
  const BlockId block = function_[phi].block;
  if (block == analyses_.loops[loop_].header) {
    const auto induction = analyses_.evolution.induction(phi);
    return induction ? Shape{Kind::Strided, true, induction->step.as_constant()} : kVarying;
  }
  Shape shape = facts(phi).shape;
  ValueId only = ValueId::none;
  bool is_choice = false;
  const auto inputs = function_.args(phi);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const bool is_dead = !analyses_.dominators.reachable(function_[block].predecessors[k]);
    if (is_dead || function_[inputs[k]].op == Op::Poison) continue;
    is_choice |= only != ValueId::none && only != inputs[k];
    only = inputs[k];
    shape = either(shape, at(inputs[k], block));
  }
  if (is_choice && facts(block).is_divergent) return kVarying;
  return shape.kind == Kind::Unknown ? kUniform : shape;
}

Shape Shapes::of_operation(ValueId value) const {
  const ir::Inst& inst = function_[value];
  const auto arg = [&](int k) { return at(inst.args[k], inst.block); };
  const auto constant = [&](int k) { return function_.constant(inst.args[k]); };
  if (inst.op == Op::Load)
    return arg(0).is_uniform() && arg(1).is_uniform() && !writes(inst.array) ? kUniform : kVarying;
  if (inst.op == Op::AnyLane || inst.op == Op::FirstLane || inst.op == Op::Scratch) return kUniform;
  if (!ir::has(inst.op, ir::kPure)) return kVarying;

  Shape shape = kInvariant;
  for (int k = 0; k < inst.arg_count; ++k) shape = sum(shape, arg(k));
  if (shape.kind != Kind::Strided) return shape;

  switch (inst.op) {
    case Op::Add:
    case Op::Narrow: break;
    case Op::Sub: shape = sum(arg(0), product(arg(1), kInvariant, -1)); break;
    case Op::Mul:
      shape = arg(1).is_uniform() ? product(arg(0), arg(1), constant(1)) : product(arg(1), arg(0), constant(0));
      break;
    case Op::Shl:
      if (!constant(1)) return kVarying;
      shape = product(arg(0), kInvariant, std::int64_t{1} << (*constant(1) & (inst.type.bits() - 1)));
      break;
    case Op::Subscript: shape = sum(arg(0), product(arg(1), arg(2), constant(2))); break;
    case Op::Select: return arg(0).is_uniform() ? either(arg(1), arg(2)) : kVarying;
    case Op::SExt:
    case Op::ZExt: {
      const bool is_assumed = facts(value).is_subscript || (inst.flags & ir::kNoWrap) != 0;
      return is_assumed && shape.affine && shape.stride ? shape : kVarying;
    }
    default: return kVarying;
  }
  if (shape.stride) shape.stride = ir::canonical(inst.type, *shape.stride);
  return shape;
}

}  // namespace lanewise::analysis
