// The predicator wrote its branches properly nested and its blocks in order, so one walk with the current region in
// hand finds the tree: a branch forwards opens a guard that ends at its target, and a header opens a loop.

#include "vplan/build/build_recipes.h"

#include "analysis/trip_counts.h"
#include "ir/sparse_table.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;
using BodyBlock = ir::BlockId;

class RecipeBuilder {
 public:
  explicit RecipeBuilder(Candidate& candidate)
      : candidate_(candidate),
        body_(candidate.body),
        function_(body_.function),
        loops_(candidate.analyses->loops),
        plan_(candidate.plan),
        positions_(ir::block_positions(function_)) {}

  /// Fails if narrowing has folded the branches out of their shape.
  bool run() {
    constexpr std::size_t kRoomForTransforms = 24;
    plan_.recipes.reserve(function_.insts.size() + kRoomForTransforms);
    plan_.recipes.resize(function_.insts.size(), Recipe{RecipeKind::Constant});
    for (const Body::Access& access : body_.accesses) plan_.accesses.push_back({access.source, RecipeId::none});
    current_ = plan_.preheader();
    add_recipes(BodyBlock::entry);
    current_ = plan_[RegionId::loop].entry;
    for (BodyBlock block : std::span(function_.order).subspan(1)) {
      if (!enter(block)) return false;
      add_recipes(block);
      if (function_[block].terminator == ir::Terminator::Branch && !add_branch(block)) return false;
    }
    for (ValueId phi : body_.phis) add_live_out(phi);
    return open_.empty();
  }

 private:
  struct OpenRegion {
    RegionId id;
    BodyBlock join = BodyBlock::none;  // Where its ways out meet.
    std::size_t ways_out = 0;
  };

  RecipeId operand(ValueId value) {
    const RecipeId id = Candidate::recipe_for(value);
    const ir::Inst& inst = function_[value];
    if (ir::has(inst.op, ir::kFloating) && plan_[id].block == PlanBlockId::none) {
      describe(value, plan_[id]);
      plan_.place(id, plan_.preheader(), RecipeId::none);
    }
    return id;
  }

  void describe(ValueId value, Recipe& recipe) const {
    const ir::Inst& inst = function_[value];
    recipe.op = inst.op;
    recipe.element = inst.op == Op::Store || inst.op == Op::AddPartial ? function_[inst.args[2]].type : inst.type;
    recipe.shape = (*candidate_.shapes)[value];
    recipe.range = candidate_.analyses->ranges[value];
    recipe.imm = inst.imm;
    recipe.line = inst.line;
    recipe.array = inst.array;
    recipe.flags = inst.flags;
  }

  RecipeKind kind_of(ValueId value) const {
    const ir::Inst& inst = function_[value];
    switch (inst.op) {
      case Op::Argument: return RecipeKind::LiveIn;
      case Op::Load: return RecipeKind::Read;
      case Op::Store: return RecipeKind::Write;
      case Op::Call: return RecipeKind::Call;
      case Op::Leave: return RecipeKind::Leave;
      case Op::Require: return RecipeKind::Require;
      case Op::AddPartial: return RecipeKind::AddPartial;
      case Op::Scratch: return RecipeKind::PrivateScratch;
      case Op::Active: return RecipeKind::ActiveLanes;
      case Op::AnyLane: return RecipeKind::AnyLane;
      case Op::FirstLane: return RecipeKind::FirstActiveLane;
      case Op::Phi: break;
      default: return (*candidate_.shapes)[value].is_varying() ? RecipeKind::Widen : RecipeKind::Scalar;
    }
    const LoopId loop = loops_.innermost(inst.block);
    if (loops_[loop].header != inst.block) return RecipeKind::Merge;
    return loop == Body::kLoop ? RecipeKind::Phi : RecipeKind::InnerPhi;
  }

  /// Which operand of an instruction is its mask, if it has one.
  static std::optional<std::size_t> mask_slot(const ir::Inst& inst) {
    switch (inst.op) {
      case Op::Active: return 0;
      case Op::Require: return 1;
      case Op::Load: return 2;
      case Op::Store: return 3;
      case Op::Call: return inst.arg_count - 1;
      default: return std::nullopt;
    }
  }

  void add_recipe(ValueId value) {
    const ir::Inst& inst = function_[value];
    const RecipeId id = Candidate::recipe_for(value);
    Recipe& recipe = plan_[id];
    recipe.kind = kind_of(value);
    describe(value, recipe);
    const std::span<const ValueId> args = function_.args(inst);
    // The executor gives a header phi its first value.
    for (std::size_t k = recipe.kind == RecipeKind::Phi ? 1 : 0; k < args.size(); ++k) {
      if (k != mask_slot(inst)) {
        recipe.operands.push_back(operand(args[k]));
      } else if (function_.constant(args[k]) != 1) {
        recipe.mask = operand(args[k]);
      }
    }
    if (inst.op == Op::Load || inst.op == Op::Store) {
      plan_.accesses[inst.imm].recipe = id;
      recipe.is_speculable = body_.accesses[inst.imm].is_speculable;
    }
    if (recipe.kind == RecipeKind::InnerPhi && inst.imm == kLiveLanes)
      plan_.regions[open_.back().id].is_divergent = true;
    plan_.has_exits |= inst.op == Op::Leave;
    plan_.place(id, current_, plan_[current_].last);
  }

  void add_recipes(BodyBlock block) {
    for (ValueId value : function_.insts_of(block)) {
      if (function_[value].op != Op::Result) add_recipe(value);
    }
  }

  RegionId open(RegionKind kind, bool is_cold) {
    const RegionId region = plan_.add_region(kind);
    plan_.regions[region].is_cold = is_cold;
    plan_.split_block(current_, plan_[current_].last, region);
    current_ = plan_[region].entry;
    open_.push_back({region});
    return region;
  }

  void open_inner_loop(BodyBlock header) {
    const std::size_t number = std::min(inner_loops_++, body_.inner_loops.size() - 1);
    Region& region = plan_.regions[open(RegionKind::InnerLoop, false)];
    region.source_loop = function_[header].source_loop;
    region.expected_trips = analysis::expected_trips(candidate_.source.analyses, body_.inner_loops[number]);
    plan_.has_inner_loops = true;
  }

  bool enter(BodyBlock block) {
    const std::size_t predecessors = function_[block].predecessors.size();
    const LoopId loop = loops_.innermost(block);
    if (loop == LoopId::none) return false;
    if (loops_[loop].header == block) {
      if (loop != Body::kLoop) open_inner_loop(block);
      return true;
    }
    if (open_.empty() || open_.back().join != block) return predecessors == 1 && phis_of(function_, block).empty();
    const OpenRegion closed = open_.back();
    open_.pop_back();
    current_ = plan_[closed.id].successor;
    return predecessors == closed.ways_out;
  }

  /// A uniform recipe that holds when the branch of `block` goes to `target`.
  RecipeId condition_for(BodyBlock block, BodyBlock target) {
    const RecipeId condition = operand(function_[block].condition);
    if (function_[block].targets[0] == target) return condition;
    return plan_.append(current_, {RecipeKind::Scalar, Op::Not, ir::kBool, {condition}, RecipeId::none, kUniform});
  }

  bool add_branch(BodyBlock block) {
    auto [near, far] = function_[block].targets;
    if (positions_[near] > positions_[far]) std::swap(near, far);
    const LoopId loop = loops_.innermost(block);
    if (loops_.contains(loop, far)) {
      const RecipeId condition = condition_for(block, near);
      open(RegionKind::Guard, function_[near].cold);
      open_.back() = {open_.back().id, far, 2};
      plan_.append(current_, {.kind = RecipeKind::EnterIf, .operands = {condition}, .shape = kUniform});
      return positions_[near] == positions_[block] + 1;
    }
    if (open_.empty() || plan_[open_.back().id].kind != RegionKind::InnerLoop) return false;
    OpenRegion& inner = open_.back();
    const RecipeId condition = condition_for(block, far);
    const auto way = static_cast<std::int64_t>(inner.ways_out++);
    plan_.append(current_, {.kind = RecipeKind::ExitIf, .operands = {condition}, .shape = kUniform, .imm = way});
    const BodyBlock other_exits = std::exchange(inner.join, far);
    return other_exits == BodyBlock::none || other_exits == far;
  }

  void add_live_out(ValueId phi) {
    const auto number = static_cast<std::int32_t>(plan_.live_outs.size());
    Recipe live_out{.kind = RecipeKind::LiveOut, .element = function_[phi].type, .shape = kUniform, .phi = number};
    // Narrowing replaces a phi that never changes by its first value.
    if (function_[phi].op == Op::Phi) {
      live_out.operands = {Candidate::recipe_for(phi)};
      plan_[live_out.operands[0]].phi = number;
    }
    plan_.live_outs.push_back(plan_.append(plan_[RegionId::top].exit, live_out));
  }

  Candidate& candidate_;
  const Body& body_;
  const ir::Function& function_;
  const analysis::Loops& loops_;
  Plan& plan_;
  ir::Table<BodyBlock, std::uint32_t> positions_;
  PlanBlockId current_ = PlanBlockId::none;
  ir::SmallVector<OpenRegion> open_;
  std::size_t inner_loops_ = 0;
};

/// Restates the scalar loop's dependences in terms of the plan's accesses.
bool add_dependences(const SourceLoop& source, Plan& plan) {
  const auto dependences = analysis::find_dependences(source.analyses, source.id, source.shapes);
  if (!dependences) return false;
  if (dependences->empty()) return true;
  ir::SparseTable<ValueId, int> numbers(source.function.insts.size(), -1);
  for (int k = 0; k < std::ssize(plan.accesses); ++k) {
    if (plan.accesses[k].recipe != RecipeId::none) numbers[plan.accesses[k].source] = k;
  }
  for (const analysis::Dependence& dependence : *dependences) {
    const int first = numbers[dependence.first];
    const int second = numbers[dependence.second];
    if (first >= 0 && second >= 0) plan.dependences.push_back({first, second, dependence});
  }
  return true;
}

}  // namespace

Obstacle build_recipes(Candidate& candidate) {
  Plan& plan = candidate.plan;
  const SourceLoop& source = candidate.source;
  plan.register_bits = 8 * candidate.target.vector_bytes;
  plan.live_ins = std::move(candidate.body.inputs);
  plan.checks = candidate.body.checks;
  plan.regions[RegionId::loop].source_loop = source.function[source.loop().header].source_loop;
  plan.regions[RegionId::loop].expected_trips = analysis::expected_trips(source.analyses, source.id);
  if (!RecipeBuilder(candidate).run()) return {Obstacle::Kind::Degenerate};
  return add_dependences(source, plan) ? Obstacle{} : Obstacle{Obstacle::Kind::TooLarge};
}

}  // namespace lanewise::vplan
