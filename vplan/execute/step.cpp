#include "vplan/execute/step.h"

#include "vplan/build/body.h"
#include "vplan/recipes/behavior.h"

namespace lanewise::vplan {

using ir::kNoValue;
using ir::Op;
using ir::ValueId;
using ir::Values;

namespace {}

bool excludes_idle_lanes(const Plan& plan, RecipeId mask) {
  // An exit can idle more lanes after a mask was made.
  if (plan.has_exits) return false;
  while (plan[mask].kind == RecipeKind::Widen && plan[mask].op == Op::And) mask = plan[mask].operands[0];
  const Recipe& recipe = plan[mask];
  return recipe.kind == RecipeKind::ActiveLanes || (recipe.op == Op::Phi && recipe.imm == kLiveLanes);
}

Step::Step(const Plan& plan, Emitter& out, std::function<ValueId(ValueId)> live_in)
    : Geometry(plan, plan.skeleton.vf, plan.skeleton.uf),
      plan(plan),
      out(out),
      live_in(std::move(live_in)),
      kinds_(plan.recipes.size()),
      slots_(plan.recipes.size()) {
  for (RecipeId id : plan.recipes.ids()) kinds_[id] = plan[id].kind;
  pieces_.reserve(slots_.size() * plan.skeleton.uf);
}

void Step::begin(const Version& version, std::span<const ValueId> state, ValueId count, ir::Join& restart) {
  lanes = version.lanes();
  count_ = count;
  state_ = next_ = Values(state);
  restart_ = &restart;
  pieces_.clear();
  for (RecipeId id : plan.recipes.ids()) {
    kinds_[id] = plan[id].kind;
    slots_[id].lanes = 0;
  }
  for (const auto [id, kind] : version.overrides) kinds_[id] = kind;
}

void Step::end(std::span<const ValueId> state) {
  lanes = plan.skeleton.lanes();
  count_ = kNoValue;
  state_ = Values(state);
}

Values Step::moved(std::span<const ValueId> state, ValueId iterations) const {
  Values result(state);
  for (const StateLayout::Place& place : layout.places()) {
    const Recipe& recipe = plan[place.recipe];
    if (recipe.kind != RecipeKind::Induction) continue;
    const ValueId distance = out.binary(Op::Mul, out.resize(recipe.element, iterations, true), stride(place.recipe));
    result[place.first] = out.binary(Op::Add, state[place.first], distance);
  }
  return result;
}

ValueId Step::scalar(RecipeId id) const {
  const Recipe& recipe = plan[id];
  if (recipe.kind != RecipeKind::Constant) return slots_[id].scalar;
  return out.builder.emit({.op = recipe.op, .type = recipe.element, .imm = recipe.imm});
}

ValueId Step::stride(RecipeId id) const {
  const auto constant = plan[id].shape.stride;
  return constant ? out.constant(plan[id].element, *constant) : slots_[id].stride;
}

void Step::set_pieces(RecipeId id, std::span<const ValueId> pieces, int piece_lanes) {
  slots_[id].first_piece = static_cast<std::uint32_t>(pieces_.size());
  slots_[id].lanes = static_cast<std::uint16_t>(piece_lanes);
  pieces_.insert(pieces_.end(), pieces.begin(), pieces.end());
}

ValueId Step::own_piece(RecipeId id, int index) {
  const Behavior& behavior = behavior_of(kinds_[id]);
  if (plan[id].timing == Timing::InColdCode) return behavior.piece(*this, id, lanes_of(id), index);
  const std::size_t place = slots_[id].first_piece + index;
  if (pieces_[place] == kNoValue) {
    const Emitter::Account account(out, id);
    const ValueId computed = behavior.piece(*this, id, slots_[id].lanes, index);
    pieces_[place] = computed;
  }
  return pieces_[place];
}

ValueId Step::piece(RecipeId id, int piece_lanes, int index) {
  const Recipe& recipe = plan[id];
  if (recipe.shape.is_uniform()) return out.broadcast(scalar(id), piece_lanes);
  // The model prices changes of length for each operand, and no recipe needs to.
  const Emitter::Account nobody(out, RecipeId::none);
  if (!recipe.varies()) return strided_piece(id, piece_lanes, index);

  const int own_lanes = recipe.timing == Timing::InColdCode ? lanes_of(id) : slots_[id].lanes;
  if (piece_lanes <= own_lanes) {
    const int first = index * piece_lanes;
    return out.slice(own_piece(id, first / own_lanes), first % own_lanes, piece_lanes);
  }
  const ValueId low = piece(id, piece_lanes / 2, 2 * index);
  return out.join(low, piece(id, piece_lanes / 2, 2 * index + 1));
}

Values Step::pieces(RecipeId id, int piece_lanes) {
  Values row;
  for (int index = 0; index * piece_lanes < lanes * plan[id].fields; ++index)
    row.push_back(piece(id, piece_lanes, index));
  return row;
}

ValueId Step::strided_piece(RecipeId id, int piece_lanes, int index) {
  const ir::Type type = plan[id].element.with_lanes(piece_lanes);
  const std::int64_t first = std::int64_t{index} * piece_lanes;
  const auto constant = plan[id].shape.stride;
  const ValueId offsets =
      constant ? out.ramp(type, static_cast<std::int64_t>(static_cast<std::uint64_t>(*constant) * first), *constant)
               : out.binary(Op::Mul, out.ramp(type, first, 1), out.broadcast(stride(id), piece_lanes));
  return out.binary(Op::Add, out.broadcast(scalar(id), piece_lanes), offsets);
}

ValueId Step::active(RecipeId mask, int piece_lanes, int index) {
  const ValueId own = mask == RecipeId::none ? kNoValue : piece(mask, piece_lanes, index);
  if (!is_masked() || (mask != RecipeId::none && excludes_idle_lanes(plan, mask))) return own;
  const Emitter::Account nobody(out, RecipeId::none);
  const ValueId below =
      out.op(Op::LanesBelow, ir::kBool.with_lanes(piece_lanes), {count_}, std::int64_t{index} * piece_lanes);
  return own == kNoValue ? below : out.binary(Op::And, below, own);
}

Values Step::active(RecipeId mask) {
  const int piece_lanes = lanes_of(mask);
  Values row;
  for (int index = 0; index * piece_lanes < lanes; ++index) row.push_back(active(mask, piece_lanes, index));
  return row;
}

}  // namespace lanewise::vplan
