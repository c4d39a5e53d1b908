#include "vplan/recipes/passes.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using Kind = Carried::Kind;

class ValuePlanner {
 public:
  ValuePlanner(Recipes& recipes, const Target& target)
      : recipes_(recipes), target_(target), function_(recipes.body.function), is_needed_(function_.insts.size()) {}

  void run() {
    recipes_.is_read_in_vectors.resize(function_.insts.size());
    for (const Step& step : recipes_.schedule) {
      if (step.kind == Step::Kind::Serial) need_inputs(step.values);
    }
    for (const Carried& carried : recipes_.carried) need_inputs(carried);
    for (const RecordPack& pack : recipes_.packs) {
      if (pack.kind != RecordPack::Kind::Shared && pack.kind != RecordPack::Kind::Pattern) continue;
      for (ValueId field : pack.fields) need(field);
    }
    for (BlockId block : function_.order) {
      for (ValueId value : function_.insts_of(block)) {
        const Op op = function_[value].op;
        if (ir::has(op, ir::kEffect) && op != Op::Result) need(value);
        if (!recipes_.varies(value) && (ir::has(op, ir::kPure) || op == Op::Phi)) need(value);
      }
      if (function_[block].terminator == ir::Terminator::Branch) need(function_[block].condition);
    }
    while (!pending_.empty()) {
      const ValueId value = pending_.back();
      pending_.pop_back();
      visit(value);
    }
    for (BlockId block : function_.order) {
      for (ValueId value : function_.insts_of(block)) {
        if (function_[value].op == Op::Load && !is_needed_[value] && recipes_.recipe[value] != Recipe::Interleaved &&
            recipes_.recipe[value] != Recipe::Transposed) {
          recipes_.recipe[value] = Recipe::OnDemand;
        }
      }
    }
    choose_widths();
  }

 private:
  void need(ValueId value) {
    if (value == ValueId::none) return;
    recipes_.is_read_in_vectors[value] = 1;
    if (std::exchange(is_needed_[value], 1) == 0) pending_.push_back(value);
  }

  void need_inputs(const ir::Values& region) {
    recipes_.max_lanes = std::min(recipes_.max_lanes, kLanesInWord);
    for (ValueId member : region) {
      is_needed_[member] = 1;
      for (ValueId arg : function_.args(member)) {
        if (!region.contains(arg)) need(arg);
      }
    }
  }

  /// For a value that only cold code reads, and can compute from what is there anyway.
  void need_when_cold(ValueId value, int depth = 0) {
    constexpr int kDeepest = 3;
    const ir::Inst& inst = function_[value];
    if (depth == kDeepest || !recipes_.varies(value) || !ir::has(inst.op, ir::kLanewise) ||
        recipes_.recipe[value] == Recipe::Serial) {
      need(value);
      return;
    }
    for (ValueId arg : function_.args(inst)) need_when_cold(arg, depth + 1);
  }

  void need_inputs(const Carried& carried) {
    if (recipes_[carried.phi].op != Op::Phi) return;
    if (carried.kind != Kind::Serial) recipes_.recipe[carried.phi] = Recipe::Carried;
    is_needed_[carried.phi] = 1;
    switch (carried.kind) {
      case Kind::Fixed:
      case Kind::Induction: break;
      case Kind::Serial:
        // An exit may turn out to come before the region's last lane.
        if (recipes_.has_leaves) need(carried.next);
        break;
      case Kind::Sum:
        for (const Addend& addend : carried.addends) {
          need(addend.first);
          need(addend.second);
        }
        break;
      case Kind::Selected:
        for (const Literal& literal : recipes_.selections[carried.selection].conditions) need(literal.condition);
        need(carried.value);
        break;
      case Kind::Counter: need(carried.value); break;
      default: need(carried.next); break;
    }
  }

  void visit(ValueId value) {
    const ir::Inst& inst = function_[value];
    Recipe& recipe = recipes_.recipe[value];
    const bool is_access = inst.op == Op::Load || inst.op == Op::Store;
    if (recipe == Recipe::OnDemand) recipe = recipes_.varies(value) ? Recipe::Widen : Recipe::Scalar;
    if (is_access) {
      need(recipes_.mask_of(value));
      const bool is_packed = recipe == Recipe::Interleaved && recipes_.group_of(value).pack >= 0;
      if (inst.op == Op::Store && !is_packed) need(inst.args[2]);
      need(inst.args[0]);
      if (!recipes_.varies(inst.args[1])) need(inst.args[1]);
      if (recipe == Recipe::Indexed || recipe == Recipe::Lookup) need_index(inst.args[1]);
    } else if (inst.op == Op::Require) {
      const auto args = function_.args(inst);
      if (is_range_check(recipes_, value))
        need_when_cold(args[0]);
      else
        need(args[0]);
      need(args[1]);
      for (ValueId shown : args.subspan(2)) need_when_cold(shown);
    } else if (divides_by_root(recipes_, target_, value)) {
      need(inst.args[0]);
      need(function_[inst.args[1]].args[0]);
    } else {
      if (inst.op == Op::Call) recipes_.max_lanes = std::min(recipes_.max_lanes, kLanesInWord);
      for (ValueId arg : function_.args(inst)) need(arg);
    }
  }

  void need_index(ValueId index) {
    const IndexParts parts = split_index(recipes_, index);
    need(parts.narrow);
    need(parts.rest);
    for (ValueId link : parts.varying_links) {
      if (parts.narrow == ValueId::none) need(function_[link].args[1]);
    }
  }

  /// 0 where any will do.
  int own_width(ValueId value) const {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::Load || inst.op == Op::Phi) {
      if (!inst.type.is_bool()) return inst.type.bits();
    }
    int widest = inst.type.is_bool() ? 0 : inst.type.bits();
    int narrowest_mask = 0;
    for (ValueId arg : function_.args(inst)) {
      const int width = recipes_.width[arg];
      if (!function_[arg].type.is_bool())
        widest = std::max(widest, function_[arg].type.bits());
      else if (width != 0 && (narrowest_mask == 0 || width < narrowest_mask))
        narrowest_mask = width;
    }
    return widest != 0 ? widest : narrowest_mask;
  }

  void choose_widths() {
    recipes_.width.resize(function_.insts.size());
    ir::Values values;
    for (BlockId block : recipes_.analyses->loops[Recipes::kLoop].blocks) {
      for (ValueId value : function_.insts_of(block)) {
        if (recipes_.varies(value)) values.push_back(value);
      }
    }
    // Twice, so that a mask that goes round a loop learns the width of what it meets there.
    for (int pass = 0; pass < (recipes_.has_inner_loops || recipes_.carried.size() > 1 ? 2 : 1); ++pass) {
      for (ValueId value : values) recipes_.width[value] = static_cast<std::uint8_t>(own_width(value));
    }
    ir::Table<ValueId, std::uint8_t> narrowest_user(function_.insts.size());
    for (ValueId value : values) {
      std::uint8_t& width = recipes_.width[value];
      const ir::Inst& inst = function_[value];
      if (inst.op == Op::Store || inst.op == Op::AddPartial)
        width = std::max<std::uint8_t>(recipes_.width[inst.args[2]], function_[inst.args[2]].type.bits());
      if (recipes_.recipe[value] == Recipe::Indexed) {
        width = std::max<std::uint8_t>(recipes_.element_of(value).bits(),
                                       split_index(recipes_, inst.args[1]).narrow == ValueId::none ? 64 : 32);
      }
      if (recipes_.recipe[value] == Recipe::Compacted) width = recipes_.element_of(value).bits();
      if (width == 0) width = 32;
      if (!is_needed_[value]) continue;
      for (ValueId arg : function_.args(inst)) {
        if (narrowest_user[arg] == 0 || width < narrowest_user[arg]) narrowest_user[arg] = width;
      }
    }
    // A load that is only ever widened comes in pieces of the right length at no cost.
    for (ValueId value : values) {
      if (function_[value].op != Op::Load || recipes_.recipe[value] != Recipe::Contiguous) continue;
      recipes_.width[value] = std::max(recipes_.width[value], narrowest_user[value]);
    }
  }

  Recipes& recipes_;
  const Target& target_;
  const ir::Function& function_;
  ir::Table<ValueId, std::uint8_t> is_needed_;
  ir::SmallVector<ValueId, 64> pending_;
};

}  // namespace

bool is_range_check(const Recipes& recipes, ValueId require) {
  constexpr std::int64_t kLargestStride = 1 << 16;
  const ir::Inst& test = recipes[recipes.body.function.args(require)[0]];
  if (test.op != Op::ULt || !recipes.shape(test.args[1]).is_uniform() || recipes[test.args[0]].type.bits() < 32)
    return false;
  if (const Carried* counter = recipes.counter_behind(test.args[0])) return counter->value == recipes.mask_of(require);
  const analysis::Shape index = recipes.shape(test.args[0]);
  return !index.is_varying() && !index.is_uniform() && index.stride && -kLargestStride < *index.stride &&
         *index.stride < kLargestStride;
}

bool has_steady_divisor(const Recipes& recipes, ValueId value) {
  const ir::Inst& inst = recipes[value];
  if (inst.op != Op::FDiv || recipes.recipe[value] != Recipe::Widen) return false;
  if (recipes.is_nested(value) || recipes.body.function[inst.block].cold) return false;
  return recipes.analyses->evolution.is_invariant(inst.args[1], Recipes::kLoop);
}

bool divides_by_root(const Recipes& recipes, const Target& target, ValueId value) {
  const ir::Inst& inst = recipes[value];
  if (inst.op != Op::FDiv || (inst.flags & ir::kFast) == 0 || recipes.body.function[inst.block].cold) return false;
  const ir::Inst& root = recipes[inst.args[1]];
  return root.op == Op::Sqrt && root.block == inst.block && recipes.varies(inst.args[1]) &&
         recipes.recipe[inst.args[1]] != Recipe::Serial && target.supports({Op::RoughRsqrt, inst.type.with_lanes(2)});
}

bool is_slow_conversion(const Recipes& recipes, const Target& target, ValueId value, int lanes) {
  const ir::Inst& inst = recipes[value];
  if (inst.op != Op::FToS || inst.type != ir::kI64 || recipes.body.function[inst.block].cold) return false;
  const ir::Type source = recipes[inst.args[0]].type.with_lanes(lanes);
  const auto cycles = [&](ir::Type result) {
    return target.cost({Op::FToS, result.with_lanes(lanes), source}).throughput;
  };
  return cycles(ir::kI64) > 1.5F * cycles(ir::kI32);
}

bool keeps_partials_in_registers(const Recipes& recipes, int total) {
  const auto fits = [&](const Limit& limit) { return limit.kind != Limit::Kind::Phase || total % limit.bits == 0; };
  return std::ranges::all_of(recipes.body.limits, fits);
}

void choose_value_recipes(Recipes& recipes, const Target& target) { ValuePlanner(recipes, target).run(); }

}  // namespace lanewise::vplan
