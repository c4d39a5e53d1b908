#include "vplan/plan/plan.h"

#include <bit>

namespace lanewise::vplan {

Plan::Plan() {
  blocks.reserve(8);
  regions.reserve(4);
  const RegionId top = add_region(RegionKind::Top);
  const RegionId loop = add_region(RegionKind::VectorLoop);
  split_block(regions[top].entry, RecipeId::none, loop);
}

RegionId Plan::outermost_region_of(RecipeId id) const {
  RegionId region = region_of(id);
  while (region != RegionId::none && regions[region].parent != RegionId::loop) region = regions[region].parent;
  return region;
}

RegionId Plan::inner_loop_of(RecipeId id) const {
  RegionId outermost = RegionId::none;
  for (RegionId region = region_of(id); region != RegionId::none; region = regions[region].parent) {
    if (regions[region].kind == RegionKind::InnerLoop) outermost = region;
  }
  return outermost;
}

std::optional<std::int64_t> Plan::constant(RecipeId id) const {
  const Recipe& recipe = recipes[id];
  return recipe.op == ir::Op::Const ? std::optional(recipe.imm) : std::nullopt;
}

ir::SmallVector<RecipeId, 64> Plan::recipes_in(PlanBlockId block) const {
  ir::SmallVector<RecipeId, 64> list;
  for (RecipeId id = blocks[block].first; id != RecipeId::none; id = recipes[id].next) list.push_back(id);
  return list;
}

ir::SmallVector<RecipeId, 64> Plan::recipes_in(RegionId region) const {
  ir::SmallVector<RecipeId, 64> list;
  for (PlanBlockId block = regions[region].entry;;) {
    for (RecipeId id = blocks[block].first; id != RecipeId::none; id = recipes[id].next) list.push_back(id);
    if (block == regions[region].exit) return list;
    const RegionId parent = blocks[block].parent;
    block = block == regions[parent].exit ? regions[parent].successor : regions[blocks[block].successor].entry;
  }
}

Recipes Plan::merges_after(RegionId region) const {
  Recipes merges;
  RecipeId id = blocks[regions[region].successor].first;
  for (; id != RecipeId::none && recipes[id].kind == RecipeKind::Merge; id = recipes[id].next) merges.push_back(id);
  return merges;
}

void Plan::limit_lanes(std::int64_t most) {
  if (most < max_lanes) max_lanes = static_cast<int>(std::bit_floor(static_cast<unsigned>(most)));
}

void Plan::place(RecipeId id, PlanBlockId block, RecipeId previous) {
  RecipeId& link = previous == RecipeId::none ? blocks[block].first : recipes[previous].next;
  Recipe& recipe = recipes[id];
  recipe.block = block;
  recipe.previous = previous;
  recipe.next = std::exchange(link, id);
  (recipe.next == RecipeId::none ? blocks[block].last : recipes[recipe.next].previous) = id;
}

void Plan::remove(RecipeId id) {
  Recipe& recipe = recipes[id];
  Block& block = blocks[std::exchange(recipe.block, PlanBlockId::none)];
  (recipe.previous == RecipeId::none ? block.first : recipes[recipe.previous].next) = recipe.next;
  (recipe.next == RecipeId::none ? block.last : recipes[recipe.next].previous) = recipe.previous;
}

RecipeId Plan::append(PlanBlockId block, Recipe recipe) {
  const RecipeId id = recipes.add(std::move(recipe));
  place(id, block, blocks[block].last);
  return id;
}

RecipeId Plan::insert_before(RecipeId place, Recipe recipe) {
  recipe.line = recipes[place].line;
  const RecipeId id = recipes.add(std::move(recipe));
  this->place(id, recipes[place].block, recipes[place].previous);
  return id;
}

RecipeId Plan::insert_after(RecipeId place, Recipe recipe) {
  recipe.line = recipes[place].line;
  const RecipeId id = recipes.add(std::move(recipe));
  this->place(id, recipes[place].block, place);
  return id;
}

RecipeId Plan::add_constant(ir::Type type, std::int64_t bits) {
  const std::int64_t value = ir::canonical(type, bits);
  const RecipeId id = recipes.add({.kind = RecipeKind::Constant,
                                   .op = ir::Op::Const,
                                   .element = type,
                                   .shape = {analysis::Shape::Kind::Uniform, true, 0},
                                   .range = {value, value},
                                   .imm = value});
  place(id, preheader(), RecipeId::none);
  return id;
}

RegionId Plan::add_region(RegionKind kind) {
  const RegionId id = regions.add({kind});
  regions[id].entry = regions[id].exit = blocks.add({id});
  return id;
}

PlanBlockId Plan::split_block(PlanBlockId block, RecipeId last, RegionId region) {
  const RegionId parent = blocks[block].parent;
  const RegionId successor = blocks[block].successor;
  const PlanBlockId rest = blocks.add({.parent = parent, .predecessor = region, .successor = successor});
  while (blocks[block].last != last) {
    const RecipeId moved = blocks[block].last;
    remove(moved);
    place(moved, rest, RecipeId::none);
  }
  blocks[block].successor = region;
  regions[region].parent = parent;
  regions[region].predecessor = block;
  regions[region].successor = rest;
  regions[region].is_cold |= regions[parent].is_cold;
  if (successor != RegionId::none) regions[successor].predecessor = rest;
  if (regions[parent].exit == block) regions[parent].exit = rest;
  return rest;
}

RegionId Plan::enclose(RecipeId first, RecipeId last, RegionKind kind) {
  const RegionId region = add_region(kind);
  const PlanBlockId inside = regions[region].entry;
  const PlanBlockId rest = split_block(recipes[first].block, recipes[first].previous, region);
  while (blocks[inside].last != last) {
    const RecipeId moved = blocks[rest].first;
    remove(moved);
    place(moved, inside, blocks[inside].last);
  }
  return region;
}

/// The blocks on the two sides of the region become one.
void Plan::unlink(RegionId region) {
  const PlanBlockId before = regions[region].predecessor;
  const PlanBlockId after = regions[region].successor;
  for (RecipeId id : recipes_in(after)) {
    remove(id);
    place(id, before, blocks[before].last);
  }
  const RegionId successor = blocks[after].successor;
  blocks[before].successor = successor;
  if (successor != RegionId::none) regions[successor].predecessor = before;
  Region& parent = regions[regions[region].parent];
  if (parent.exit == after) parent.exit = before;
}

void Plan::sink_after(Node node, Node place) {
  const bool is_region = node.region != RegionId::none;
  const Recipes moved = is_region ? merges_after(node.region) : Recipes{node.recipe};
  RecipeId previous = place.recipe;
  if (place.region != RegionId::none) {
    const Recipes merges = merges_after(place.region);
    previous = merges.empty() ? RecipeId::none : merges.back();
  }
  for (RecipeId id : moved) remove(id);
  if (is_region) unlink(node.region);

  PlanBlockId block = place.region != RegionId::none ? regions[place.region].successor : recipes[place.recipe].block;
  if (is_region) block = split_block(block, std::exchange(previous, RecipeId::none), node.region);
  for (RecipeId id : moved) this->place(id, block, std::exchange(previous, id));
}

}  // namespace lanewise::vplan
