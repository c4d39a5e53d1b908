#include "vplan/bitmaps/use_lane_words.h"

#include <ranges>

#include "vplan/bitmaps/walking_bits.h"
#include "vplan/recipes/lane_words.h"
#include "vplan/transforms/derive.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

bool is_logic(const Recipe& recipe) {
  const bool is_bitwise = recipe.op == Op::And || recipe.op == Op::Or || recipe.op == Op::Xor || recipe.op == Op::Not;
  return recipe.kind == RecipeKind::Widen && recipe.element.is_bool() && is_bitwise;
}

bool is_bit_access(const Recipe& recipe) { return is_unselected_access(recipe) && recipe.element.is_bool(); }

class WordUser {
 public:
  explicit WordUser(Candidate& candidate)
      : candidate_(candidate), plan_(candidate.plan), factors_(plan_.recipes.size()) {}

  void run() {
    const auto recipes = plan_.recipes_in(RegionId::loop);
    // From the last, so that a comparison is seen while its operand is as it was written.
    for (RecipeId id : std::views::reverse(recipes)) {
      if (const auto test = as_walking_test(plan_, id)) test_in_word(id, *test);
    }
    for (RecipeId id : recipes) {
      const Recipe recipe = plan_[id];
      if (is_bit_access(recipe)) {
        recipe.op == Op::Load ? select_load(id) : select_store(id);
      } else if (is_logic(recipe)) {
        combine(id);
      } else if (recipe.kind == RecipeKind::Accumulate && recipe.op == Op::Popcount) {
        count_in_word(id);
      }
    }
    for (RecipeId id : recipes) {
      if (const auto update = as_walking_update(plan_, id)) collect_in_word(id, *update);
    }
  }

 private:
  /// A condition as `rest & word`. Either may be none, for true.
  struct Factors {
    RecipeId rest = kNoRecipe;
    RecipeId word = kNoRecipe;
  };

  Factors factors_of(RecipeId id) const {
    if (plan_[id].kind == RecipeKind::MaskFromWord) return {kNoRecipe, plan_[id].operands[0]};
    return factors_.contains(id) && factors_[id].word != kNoRecipe ? factors_[id] : Factors{id, kNoRecipe};
  }

  RecipeId add_word(RecipeId place, RecipeKind kind, const Recipes& operands) {
    return plan_.insert_before(
        place, {.kind = kind, .element = ir::kI64, .operands = operands, .shape = kUniform, .line = plan_[place].line});
  }

  void become_mask(RecipeId id, RecipeId word) {
    Recipe& mask = plan_[id];
    mask.kind = RecipeKind::MaskFromWord;
    mask.op = Op::MaskFromBits;
    mask.operands = {word};
    mask.array = ir::ArrayId::none;
    mask.imm = candidate_.target.mask_registers == 0 ? kTestsInVectors : 0;
  }

  std::int64_t order_of(const Recipe& access) const {
    return candidate_.body.accesses[access.imm].is_high_bit_first ? kHighBitFirst : 0;
  }

  void select_load(RecipeId id) {
    Recipe load = plan_[id];
    const std::int64_t access = load.imm;
    load.kind = RecipeKind::BitLoad;
    load.element = ir::kI64;
    load.shape = kUniform;
    load.range = {};
    load.imm = order_of(load);
    plan_.accesses[access].recipe = plan_.insert_before(id, load);
    become_mask(id, plan_.accesses[access].recipe);
    plan_.limit_lanes(kLanesInWord);
  }

  void select_store(RecipeId id) {
    const Recipe old = plan_[id];
    Recipes operands{old.base(), old.index(), word_of(old.stored(), id)};
    if (old.is_masked()) operands.push_back(word_of(old.mask, id));
    Recipe& store = plan_[id];
    store.kind = RecipeKind::BitStore;
    store.operands = operands;
    store.mask = kNoRecipe;
    store.imm = order_of(old);
    plan_.limit_lanes(kLanesInWord);
  }

  /// Computes it just before `place`. Logic is done on words if that saves making a mask of one.
  RecipeId word_of(RecipeId condition, RecipeId place) {
    const Recipe recipe = plan_[condition];
    Deriver derive(plan_, place);
    if (recipe.kind == RecipeKind::MaskFromWord) return recipe.operands[0];
    if (const auto constant = plan_.constant(condition)) return plan_.add_constant(ir::kI64, -*constant);
    if (recipe.shape.is_uniform()) return derive.op(Op::SExt, ir::kI64, {condition});
    const auto is_word = [&](RecipeId operand) { return plan_[operand].kind == RecipeKind::MaskFromWord; };
    if (!is_logic(recipe) || (recipe.op != Op::Not && std::ranges::none_of(recipe.operands, is_word))) {
      return add_word(place, RecipeKind::WordFromMask, {condition});
    }
    Recipes words;
    for (RecipeId operand : recipe.operands) words.push_back(word_of(operand, place));
    return derive.op(recipe.op, ir::kI64, words);
  }

  void combine(RecipeId id) {
    const Recipe logic = plan_[id];
    const auto is_word = [&](RecipeId operand) {
      return plan_[operand].kind == RecipeKind::MaskFromWord || plan_[operand].shape.is_uniform();
    };
    if (std::ranges::all_of(logic.operands, is_word)) {
      become_mask(id, word_of(id, id));
    } else if (logic.op == Op::And) {
      gather_words(id, factors_of(logic.operands[0]), factors_of(logic.operands[1]));
    }
  }

  /// Regroups a chain of `and` so that all its words make one mask.
  void gather_words(RecipeId id, Factors a, Factors b) {
    if (a.word == kNoRecipe && b.word == kNoRecipe) return;
    Deriver derive(plan_, id);
    const auto both = [&](RecipeId x, RecipeId y) {
      return x == kNoRecipe ? y : y == kNoRecipe ? x : derive.binary(Op::And, x, y);
    };
    const RecipeId rest = both(a.rest, b.rest);
    factors_[id] = {rest, both(a.word, b.word)};
    if (a.word == kNoRecipe || b.word == kNoRecipe) return;
    const RecipeId mask = derive.add(plan_[id]);
    become_mask(mask, factors_[id].word);
    plan_[id].operands = {rest, mask};
  }

  void count_in_word(RecipeId id) {
    const Recipe old = plan_[id];
    if (plan_[old.operands[0]].kind != RecipeKind::MaskFromWord) return;
    Deriver derive(plan_, id);
    const RecipeId active = add_word(id, RecipeKind::ActiveBits, {plan_[old.operands[0]].operands[0]});
    RecipeId count = derive.resized(derive.op(Op::Popcount, ir::kI64, {active}), old.element, false);
    if (old.imm < 0) count = derive.binary(Op::Sub, plan_.add_constant(old.element, 0), count);
    plan_[id].kind = RecipeKind::AccumulateScalar;
    plan_[id].op = Op::Add;
    plan_[id].operands = {count};
  }

  void test_in_word(RecipeId id, const WalkingTest& test) {
    Deriver derive(plan_, id);
    const ir::Type type = plan_[test.word].element;
    const RecipeId back = derive.binary(Op::Sub, plan_.add_constant(type, 0), first_count(derive, test.count, type));
    RecipeId word = derive.resized(derive.binary(Op::Rotl, test.word, back), ir::kI64, false);
    if (test.is_negated) word = derive.op(Op::Not, ir::kI64, {word});
    plan_.limit_lanes(type.bits());
    if (plan_[id].element.is_bool()) {
      become_mask(id, word);
      return;
    }
    const RecipeId mask = derive.add({.kind = RecipeKind::Widen, .element = ir::kBool, .line = plan_[id].line});
    become_mask(mask, word);
    plan_[id].op = Op::ZExt;
    plan_[id].operands = {mask};
  }

  /// At the end of the step, where it is known which lanes count.
  void collect_in_word(RecipeId phi, const WalkingUpdate& update) {
    const Recipe reduction = plan_[phi];
    const ir::Type type = reduction.element;
    const RecipeId total =
        plan_.append(plan_[RegionId::loop].exit,
                     {.kind = RecipeKind::AccumulateScalar, .op = reduction.op, .element = type, .phi = reduction.phi});
    Deriver derive(plan_, total);
    const RecipeId active = add_word(total, RecipeKind::ActiveBits, {word_of(update.condition, total)});
    const RecipeId bits = derive.resized(active, type, false);
    const RecipeId placed = derive.binary(Op::Rotl, bits, first_count(derive, update.count, type));
    plan_[total].operands = {placed};
    plan_[plan_.live_outs[reduction.phi]].operands = {total};
    plan_.limit_lanes(type.bits());
  }

  RecipeId first_count(Deriver& derive, RecipeId count, ir::Type type) {
    const RecipeId first = derive.add(
        {.kind = RecipeKind::FirstValue, .element = plan_[count].element, .operands = {count}, .shape = kUniform});
    return derive.resized(first, type, false);
  }

  const Candidate& candidate_;
  Plan& plan_;
  ir::Table<RecipeId, Factors> factors_;
};

}  // namespace

Obstacle use_lane_words(Candidate& candidate) {
  const auto has_bits = [&](const Recipe& recipe) {
    return is_bit_access(recipe) || walking_count(candidate.plan, recipe) != kNoRecipe;
  };
  if (std::ranges::any_of(candidate.plan.recipes, has_bits)) WordUser(candidate).run();
  return {};
}

}  // namespace lanewise::vplan
