#include "vplan/filters/cursor.h"

#include "ir/evaluate.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using Set = Paths::Set;

constexpr std::int64_t kMostSlots = 8;
constexpr std::size_t kMostValues = 64;
/// With scales and offsets below this, arithmetic on them cannot overflow.
constexpr std::int64_t kLargestOffset = 1 << 16;

bool has_path(Set set, int path) { return (set >> path & 1) != 0; }

/// What reads a phi, directly or by way of arithmetic.
struct Readers {
  Recipes stores;
  Recipes checks;
};

/// Nothing if it is read other than by its own next value, the index of a store, or the bounds check of one.
std::optional<Readers> find_readers_of(const Plan& plan, RecipeId phi) {
  ir::Table<RecipeId, std::uint8_t> is_derived(plan.recipes.size());
  const auto derives = [&](RecipeId id) { return id != kNoRecipe && is_derived[id] != 0; };
  is_derived[phi] = 1;
  Readers readers;
  const auto recipes = plan.recipes_in(RegionId::loop);
  for (RecipeId id : recipes) {
    const Recipe& recipe = plan[id];
    if (derives(recipe.mask)) return std::nullopt;
    if (has(recipe.kind, kIsPhi) || std::ranges::none_of(recipe.operands, derives)) continue;
    if (!plan.is_top_level(id)) return std::nullopt;
    if (recipe.kind == RecipeKind::Widen) {
      // A test of it may feed only a check, so that it decides nothing about its own moves.
      const auto is_test_of_it = [&](RecipeId operand) { return derives(operand) && plan[operand].element.is_bool(); };
      if (std::ranges::any_of(recipe.operands, is_test_of_it)) return std::nullopt;
      is_derived[id] = 1;
    } else if (recipe.kind == RecipeKind::Require) {
      readers.checks.push_back(id);
    } else if (recipe.kind == RecipeKind::Write && plan.is_invariant(recipe.base()) && !derives(recipe.stored())) {
      readers.stores.push_back(id);
    } else {
      return std::nullopt;
    }
  }
  const auto carries_it_on = [&](RecipeId id) {
    return id != phi && has(plan[id].kind, kIsPhi) && std::ranges::any_of(plan[id].operands, derives);
  };
  if (readers.stores.empty() || std::ranges::any_of(recipes, carries_it_on)) return std::nullopt;
  return readers;
}

/// Adds the conditions that an integer is computed from. Says whether it comes of those, the phi and invariants alone.
bool collect_conditions(const Plan& plan, RecipeId phi, RecipeId value, Recipes& seen, Recipes& conditions) {
  if (value == phi || seen.contains(value)) return true;
  seen.push_back(value);
  const Recipe& recipe = plan[value];
  if (recipe.element.is_bool()) conditions.push_back(value);
  if (recipe.element.is_bool() || plan.is_invariant(value)) return true;
  if (seen.size() > kMostValues || !recipe.element.is_integer() || !is_operation(recipe, recipe.op)) return false;
  return std::ranges::all_of(
      recipe.operands, [&](RecipeId operand) { return collect_conditions(plan, phi, operand, seen, conditions); });
}

class CursorReader {
 public:
  CursorReader(const Plan& plan, Cursor& cursor) : plan_(plan), cursor_(cursor), paths_(cursor.paths) {}

  bool run(const Readers& readers) {
    if (!read_moves()) return false;
    const auto is_bounded = [&](RecipeId check) { return read_check(plan_[check]); };
    const auto is_placed = [&](RecipeId store) { return place_store(store); };
    return std::ranges::all_of(readers.checks, is_bounded) && std::ranges::all_of(readers.stores, is_placed) &&
           std::ranges::all_of(cursor_.appends, [&](Append& append) { return fill_slots(append); }) &&
           bound_extensions();
  }

 private:
  /// A `CursorOffset` for each path.
  struct Form {
    std::int64_t scale = 0;
    RecipeId rest = kNoRecipe;
    ir::SmallVector<std::int64_t, 8> offsets;

    bool is_number() const { return scale == 0 && rest == kNoRecipe; }
  };

  const std::optional<Form>& form_of(RecipeId id) {
    if (const auto known = forms_.find(id); known != forms_.end()) return known->second;
    std::optional<Form> form = compute_form(id);
    const auto is_large = [](std::int64_t number) { return number < -kLargestOffset || number > kLargestOffset; };
    if (form && (is_large(form->scale) || std::ranges::any_of(form->offsets, is_large))) form.reset();
    return forms_[id] = form;
  }

  std::optional<Form> compute_form(RecipeId id) {
    const Recipe& recipe = plan_[id];
    Form form;
    form.offsets.resize(paths_.count(), plan_.constant(id).value_or(0));
    if (id == cursor_.phi) form.scale = 1;
    if (id == cursor_.phi || plan_.constant(id)) return form;
    if (recipe.element.is_bool()) {
      for (int path = 0; path < paths_.count(); ++path) form.offsets[path] = has_path(paths_.where(id), path) ? 1 : 0;
      return form;
    }
    if (!plan_.is_invariant(id)) return form_of_operation(id, form);
    form.rest = id;
    return recipe.element == ir::kI64 ? std::optional(form) : std::nullopt;
  }

  std::optional<Form> form_of_operation(RecipeId id, Form result) {
    const Recipe& recipe = plan_[id];
    std::vector<Form> args;
    for (RecipeId operand : std::span(recipe.operands).first(recipe.op == Op::Subscript ? 3 : recipe.operands.size())) {
      if (!form_of(operand)) return std::nullopt;
      args.push_back(*form_of(operand));
    }
    if (recipe.op != Op::Subscript && std::ranges::all_of(args, &Form::is_number))
      return evaluated(recipe, args, result);
    const auto factor = [&](int k) { return plan_.constant(recipe.operands[k]); };
    switch (recipe.op) {
      case Op::Add: return sum(args[0], args[1], 1);
      case Op::Sub: return sum(args[0], args[1], -1);
      case Op::Mul: return sum(result, args[0], factor(1));
      case Op::Shl: return factor(1) && *factor(1) < 4 ? sum(result, args[0], 1 << *factor(1)) : std::nullopt;
      case Op::Subscript: return sum(args[0], args[1], factor(2));
      case Op::SExt:
      case Op::ZExt: extensions_.push_back(id); return args[0];
      case Op::Select:
        if (args[1].scale != args[2].scale || args[1].rest != args[2].rest) return std::nullopt;
        return evaluated(recipe, args, args[1]);
      default: return std::nullopt;
    }
  }

  /// `result`, with the operation applied to the offsets of each path.
  Form evaluated(const Recipe& recipe, std::span<const Form> args, Form result) const {
    for (int path = 0; path < paths_.count(); ++path) {
      ir::SmallVector<std::int64_t> numbers;
      for (const Form& arg : args) numbers.push_back(arg.offsets[path]);
      result.offsets[path] = ir::evaluate(recipe.op, recipe.element, plan_[recipe.operands.back()].element, numbers);
    }
    return result;
  }

  /// `a + b * factor`
  static std::optional<Form> sum(Form a, const Form& b, std::optional<std::int64_t> factor) {
    if (!factor || (b.rest != kNoRecipe && (a.rest != kNoRecipe || factor != 1))) return std::nullopt;
    a.scale += b.scale * *factor;
    a.rest = std::min(a.rest, b.rest);
    for (std::size_t path = 0; path < a.offsets.size(); ++path) a.offsets[path] += b.offsets[path] * *factor;
    return a;
  }

  bool read_moves() {
    const std::optional<Form>& next = form_of(plan_[cursor_.phi].operands[0]);
    if (!next || next->scale != 1 || next->rest != kNoRecipe) return false;
    const auto [least, most] = std::ranges::minmax(next->offsets);
    cursor_.direction = most > 0 ? 1 : -1;
    if (least == most || (least < 0 && most > 0) || most > kMostSlots || least < -1) return false;
    steps_ = next->offsets;
    cursor_.moves.resize(std::max(most, -least));
    for (int path = 0; path < paths_.count(); ++path) {
      for (int k = 0; k < std::abs(steps_[path]); ++k) cursor_.moves[k] |= Set{1} << path;
    }
    return true;
  }

  bool read_check(const Recipe& check) {
    const Recipe& test = plan_[check.operands[0]];
    const RecipeId extent = test.operands[1];
    const bool is_extent = plan_.is_invariant(extent) && plan_[extent].element == ir::kI64 &&
                           plan_[extent].range.within({-256 * ir::kMaxExtent, 256 * ir::kMaxExtent});
    const std::optional<Form>& subscript = form_of(test.operands[0]);
    return is_extent && subscript && add_bound(*subscript, paths_.where(check.mask), 0, extent, 0);
  }

  /// The forms take an extension to change nothing, which holds while its operand does not wrap.
  bool bound_extensions() {
    return std::ranges::all_of(extensions_, [&](RecipeId id) {
      const RecipeId operand = plan_[id].operands[0];
      const std::int64_t half = ir::signed_max(plan_[operand].element) + 1;
      const std::int64_t bias = plan_[id].op == Op::SExt ? half : 0;
      return add_bound(*form_of(operand), paths_.all(), bias, kNoRecipe, half + bias);
    });
  }

  bool add_bound(const Form& form, Set paths, std::int64_t bias, RecipeId extent, std::int64_t limit) {
    if (form.scale <= 0) return false;
    const auto is_alike = [&](const CursorBound& bound) {
      return bound.behind.scale == form.scale && bound.behind.rest == form.rest && bound.extent == extent &&
             bound.limit == limit;
    };
    const auto outermost = [](std::int64_t a, std::int64_t b, int side) {
      return side > 0 ? std::max(a, b) : std::min(a, b);
    };
    for (int path = 0; path < paths_.count(); ++path) {
      if (!has_path(paths, path)) continue;
      const CursorOffset behind{form.scale, form.rest, form.offsets[path] + bias};
      const CursorOffset ahead{form.scale, form.rest, behind.offset - form.scale * steps_[path]};
      const auto known = std::ranges::find_if(cursor_.bounds, is_alike);
      if (known == cursor_.bounds.end()) {
        cursor_.bounds.push_back({behind, ahead, extent, limit});
        continue;
      }
      known->behind.offset = outermost(known->behind.offset, behind.offset, -cursor_.direction);
      known->ahead.offset = outermost(known->ahead.offset, ahead.offset, cursor_.direction);
    }
    return true;
  }

  bool place_store(RecipeId id) {
    const Recipe& store = plan_[id];
    const std::optional<Form>& index = form_of(store.index());
    if (!index || index->scale <= 0) return false;
    auto append = std::ranges::find_if(cursor_.appends, [&](const Append& each) {
      const Recipe& other = plan_[each.stores[0]];
      return other.array == store.array && other.base() == store.base() && each.first.scale == index->scale &&
             each.first.rest == index->rest;
    });
    if (append == cursor_.appends.end()) {
      append = cursor_.appends.insert(append, {.first = {index->scale, index->rest, kLargestOffset}});
    }
    append->stores.push_back(id);
    for (int path = 0; path < paths_.count(); ++path) {
      if (has_path(paths_.where(store.mask), path))
        append->first.offset = std::min(append->first.offset, index->offsets[path]);
    }
    return true;
  }

  bool fill_slots(Append& append) {
    for (RecipeId store : append.stores) {
      const Form& index = *form_of(plan_[store].index());
      for (int path = 0; path < paths_.count(); ++path) {
        if (!has_path(paths_.where(plan_[store].mask), path)) continue;
        const std::int64_t slot = index.offsets[path] - append.first.offset;
        if (slot >= (cursor_.direction > 0 ? kMostSlots : 1)) return false;
        if (slot >= std::ssize(append.slots)) append.slots.resize(slot + 1);
        write(append.slots[slot], store, Set{1} << path);
      }
    }
    if (std::ssize(append.slots) < std::ssize(cursor_.moves) * append.first.scale) return false;
    bool writes_what_it_keeps = true;
    append.stores_first = true;
    for (std::size_t k = 0; k < append.slots.size(); ++k) {
      Append::Slot& slot = append.slots[k];
      const std::size_t move = k / append.first.scale;
      slot.kept = move < cursor_.moves.size() ? cursor_.moves[move] : 0;
      Set written = 0;
      for (const Append::Source& source : slot.sources) written |= source.paths;
      writes_what_it_keeps &= written == slot.kept;
      append.stores_first &= written == paths_.all();
    }
    return writes_what_it_keeps || append.stores_first;
  }

  static void write(Append::Slot& slot, RecipeId store, Set path) {
    for (Append::Source& source : slot.sources) source.paths &= ~path;
    if (slot.sources.empty() || slot.sources.back().store != store) slot.sources.push_back({store, 0});
    slot.sources.back().paths |= path;
  }

  const Plan& plan_;
  Cursor& cursor_;
  const Paths& paths_;
  std::map<RecipeId, std::optional<Form>> forms_;
  ir::SmallVector<std::int64_t, 8> steps_;  // How far the cursor moves on each path.
  Recipes extensions_;
};

}  // namespace

std::optional<Cursor> as_cursor(const Plan& plan, RecipeId phi) {
  const std::optional<Readers> readers = find_readers_of(plan, phi);
  if (!readers) return std::nullopt;
  Recipes values{plan[phi].operands[0]};
  for (RecipeId store : readers->stores) values.append(std::array{plan[store].index(), plan[store].mask});
  for (RecipeId check : readers->checks) {
    const Recipe& test = plan[plan[check].operands[0]];
    if (!is_operation(test, Op::ULt)) return std::nullopt;
    values.append(std::array{test.operands[0], plan[check].mask});
  }
  Recipes seen;
  Recipes conditions;
  for (RecipeId value : values) {
    if (value != kNoRecipe && !collect_conditions(plan, phi, value, seen, conditions)) return std::nullopt;
  }
  const std::optional<Paths> paths = Paths::of(plan, conditions);
  if (!paths) return std::nullopt;
  Cursor cursor{.phi = phi, .paths = *paths, .checks = readers->checks};
  return CursorReader(plan, cursor).run(*readers) ? std::optional(std::move(cursor)) : std::nullopt;
}

}  // namespace lanewise::vplan
