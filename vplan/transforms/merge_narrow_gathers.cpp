#include "vplan/transforms/merge_narrow_gathers.h"

#include <bit>

#include "vplan/recipes/by_lanes.h"
#include "vplan/transforms/index_parts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Type;

constexpr int kWordBits = 32;

/// An integer that is `count` bits of a word from its bit `low`, shifted left by `shift`, among zeros.
struct Bits {
  RecipeId word = RecipeId::none;
  int low = 0;
  int count = 0;
  int shift = 0;
  RecipeId replacement = RecipeId::none;

  bool is_known() const { return word != RecipeId::none; }
  bool goes_on_with(const Bits& next) const {
    return is_known() && next.word == word && next.low == low + count && next.shift == shift + count;
  }
};

bool is_narrow_gather(const Recipe& recipe) {
  return recipe.kind == RecipeKind::Gather && recipe.element.bits() < kWordBits && recipe.block != PlanBlockId::none;
}

class WordMaker {
 public:
  explicit WordMaker(Plan& plan) : plan_(plan), bits_(plan.recipes.size()) {}

  void run() {
    const auto recipes = plan_.recipes_in(RegionId::top);
    for (RecipeId id : recipes) {
      const bool is_first = plan_[id].kind == RecipeKind::Gather && plan_[id].block != PlanBlockId::none;
      if (is_first && starts_bundle(plan_, id)) merge(bundle_from(plan_, id));
    }
    for (RecipeId id : recipes) {
      if (plan_[id].kind == RecipeKind::Widen) follow(id);
      if (plan_[id].kind == RecipeKind::InterleavedStore) store_whole_words(id);
    }
    for (RecipeId id : recipes) {
      for (RecipeId& operand : plan_[id].operands) {
        if (bits_of(operand).replacement != RecipeId::none) operand = bits_[operand].replacement;
      }
    }
  }

 private:
  Bits bits_of(RecipeId id) const { return bits_.contains(id) ? bits_[id] : Bits{}; }

  /// How many of the first members make one word.
  int members_in_word(std::span<const RecipeId> members) const {
    const Recipe& first = plan_[members[0]];
    const int most = std::min(static_cast<int>(members.size()), kWordBits / first.element.bits());
    int count = 1;
    while (count < most && is_later_field(first, plan_[members[count]], count)) ++count;
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(count)));
  }

  void merge(const Recipes& bundle) {
    const RecipeId after = plan_[bundle.back()].next;
    if (after == RecipeId::none) return;
    Deriver derive(plan_, after);
    for (std::span<const RecipeId> rest = bundle; !rest.empty();) {
      const auto members = rest.first(members_in_word(rest));
      rest = rest.subspan(members.size());
      if (members.size() == 1) continue;
      Recipe whole = plan_[members[0]];
      const Type element = whole.element;
      whole.element = ir::integer_type(element.bits() * static_cast<int>(members.size()));
      whole.range = analysis::Interval::of(whole.element);
      whole.is_speculable = false;
      const RecipeId word = plan_.insert_before(members[0], whole);
      int low = 0;
      for (RecipeId member : members) {
        Bits& bits = bits_[member] = {word, std::exchange(low, low + element.bits()), element.bits()};
        bits.replacement = extracted(derive, bits, element);
        plan_.remove(member);
        std::ranges::find(plan_.accesses, member, &Access::recipe)->recipe = word;
      }
    }
  }

  RecipeId with_constant(Deriver& derive, Op op, RecipeId value, std::int64_t constant) {
    return constant == 0 ? value : derive.binary(op, value, plan_.add_constant(plan_[value].element, constant));
  }

  RecipeId extracted(Deriver& derive, const Bits& bits, Type type) {
    RecipeId value = with_constant(derive, Op::LShr, bits.word, bits.low);
    const bool has_bits_above = bits.low + bits.count < plan_[bits.word].element.bits() && bits.count < type.bits();
    if (has_bits_above) value = with_constant(derive, Op::And, value, (std::int64_t{1} << bits.count) - 1);
    return derive.resized(value, type, false);
  }

  RecipeId extracted_with_sign(Deriver& derive, const Bits& bits, Type type) {
    const int word_bits = plan_[bits.word].element.bits();
    const RecipeId at_top = with_constant(derive, Op::Shl, bits.word, word_bits - bits.low - bits.count);
    return derive.resized(with_constant(derive, Op::AShr, at_top, word_bits - bits.count), type, true);
  }

  void follow(RecipeId id) {
    const Recipe recipe = plan_[id];
    Bits first = bits_of(recipe.operands[0]);
    Bits second = bits_of(recipe.operands.back());
    if (!first.is_known()) return;
    const bool is_whole = first.count == plan_[recipe.operands[0]].element.bits();
    Deriver derive(plan_, id);
    switch (recipe.op) {
      case Op::SExt:
        if (is_whole) bits_[id].replacement = extracted_with_sign(derive, first, recipe.element);
        return;
      case Op::SToF:
      case Op::UToF:
        if (is_whole && first.count < kWordBits) {
          const RecipeId number =
              recipe.op == Op::SToF ? extracted_with_sign(derive, first, ir::kI32) : extracted(derive, first, ir::kI32);
          plan_[id].op = Op::SToF;
          plan_[id].operands = {number};
        }
        return;
      case Op::ZExt: break;
      case Op::Shl: {
        const auto count = plan_.constant(recipe.operands[1]);
        if (!count || *count < 0 || *count > recipe.element.bits() - first.shift - first.count) return;
        first.shift += static_cast<int>(*count);
        break;
      }
      case Op::Or:
      case Op::Add:
        if (second.goes_on_with(first)) std::swap(first, second);
        if (!first.goes_on_with(second)) return;
        first.count += second.count;
        break;
      default: return;
    }
    first.replacement = first.shift == 0 ? extracted(derive, first, recipe.element) : RecipeId::none;
    bits_[id] = first;
  }

  /// A record whose fields are the parts of one word, in order, is that word.
  void store_whole_words(RecipeId id) {
    const Recipe group = plan_[id];
    const auto fields = std::span(group.operands).subspan(2);
    const RecipeId word = bits_of(fields[0]).word;
    const int bits = group.element.bits();
    if (word == RecipeId::none || group.is_masked() || fields.size() != group.fields) return;
    // Dependences count in elements of the array's own type.
    if (plan_[word].element.bits() != bits * group.fields || !plan_.accesses_are_independent()) return;
    for (int k = 0; k < group.fields; ++k) {
      const Bits field = bits_of(fields[k]);
      if (field.word != word || field.low != k * bits || field.count != bits || field.shift != 0) return;
    }
    const RecipeId address = add_address(plan_, id, group.index());
    const RecipeId lane = Deriver(plan_, id).plus_lane(plan_.add_constant(ir::kI64, 0));
    Recipe& store = plan_[id];
    store.kind = RecipeKind::Store;
    store.element = plan_[word].element;
    store.fields = 1;
    store.operands = {address, lane, word};
  }

  Plan& plan_;
  ir::Table<RecipeId, Bits> bits_;
};

}  // namespace

Obstacle merge_narrow_gathers(Candidate& candidate) {
  if (std::ranges::count_if(candidate.plan.recipes, is_narrow_gather) >= 2) WordMaker(candidate.plan).run();
  return {};
}

}  // namespace lanewise::vplan
