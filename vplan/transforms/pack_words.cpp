#include "vplan/transforms/pack_words.h"

#include "vplan/recipes/packed.h"
#include "vplan/transforms/index_parts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// One byte of an integer: a byte of some recipe's value, or zero.
struct Byte {
  RecipeId source = RecipeId::none;
  int place = 0;

  bool is_zero() const { return source == RecipeId::none; }
};
using Bytes = ir::SmallVector<Byte, ByteMap::kMostBytes>;

class WordPacker {
 public:
  explicit WordPacker(Candidate& candidate)
      : candidate_(candidate), plan_(candidate.plan), bytes_(plan_.recipes.size()) {}

  void run() {
    const auto recipes = plan_.recipes_in(RegionId::loop);
    for (RecipeId id : recipes) {
      if (plan_[id].kind == RecipeKind::Widen && plan_[id].element.is_integer()) bytes_[id] = trace(id);
    }
    for (RecipeId id : recipes) {
      if (plan_[id].kind == RecipeKind::InterleavedStore) pack_store(id);
      if (!bytes_[id].empty()) pack_load(id);
    }
    // `explain` describes an access by its recipe. The last word made of a group is the likeliest to stay alive.
    for (std::size_t k = packed_groups_.size(); k-- > 0;) {
      for (Access& access : plan_.accesses) {
        if (access.recipe == packed_groups_[k].first) access.recipe = packed_groups_[k].second;
      }
    }
  }

 private:
  Bytes own_bytes(RecipeId id) const {
    Bytes bytes;
    for (int place = 0; place < plan_[id].element.bytes(); ++place) bytes.push_back({id, place});
    return bytes;
  }
  Bytes bytes_of(RecipeId id) const { return bytes_.contains(id) && !bytes_[id].empty() ? bytes_[id] : own_bytes(id); }

  /// A byte that is neither moved nor cleared is the recipe's own.
  Bytes trace(RecipeId id) const {
    const Recipe& recipe = plan_[id];
    if (!plan_[recipe.operands[0]].element.is_integer()) return {};
    const Bytes first = bytes_of(recipe.operands[0]);
    const std::optional<std::int64_t> constant = plan_.constant(recipe.operands.back());
    const auto size = static_cast<int>(first.size());
    Bytes result = own_bytes(id);
    for (int place = 0; place < std::ssize(result); ++place) {
      Byte& byte = result[place];
      if (ir::is_resizing(recipe.op)) {
        if (place < size || recipe.op == Op::ZExt) byte = place < size ? first[place] : Byte{};
      } else if (recipe.op == Op::Shl || recipe.op == Op::LShr || recipe.op == Op::AShr) {
        if (!constant || *constant < 0 || *constant >= 8 * size || *constant % 8 != 0) return {};
        const int from = place + static_cast<int>(recipe.op == Op::Shl ? -*constant : *constant) / 8;
        const bool is_inside = from >= 0 && from < size;
        if (is_inside || recipe.op != Op::AShr) byte = is_inside ? first[from] : Byte{};
      } else if (recipe.op == Op::And && constant) {
        const auto mask = static_cast<std::uint8_t>(*constant >> 8 * place);
        if (mask == 0 || mask == 0xFF) byte = mask == 0 ? Byte{} : first[place];
      } else if (recipe.op == Op::Or || recipe.op == Op::Xor || recipe.op == Op::Add) {
        const Byte other = bytes_of(recipe.operands[1])[place];
        if (!first[place].is_zero() && !other.is_zero()) return {};
        byte = other.is_zero() ? first[place] : other;
      } else {
        return {};
      }
    }
    return result;
  }

  /// The new recipe moves whole steps of bytes, from the address of the first record.
  void make_packed(RecipeId id, RecipeKind kind, RecipeId group, const ByteMap& map) {
    const Recipe records = plan_[group];
    const RecipeId address = add_address(plan_, group, records.index());
    const RecipeId zero = plan_.add_constant(ir::kI64, 0);
    Recipe& packed = plan_[id];
    packed.kind = kind;
    packed.op = records.op;
    packed.array = records.array;
    packed.operands = {address, zero};
    packed.imm = map.encoded();
    packed.fields = 1;
    packed.timing = Timing::InPlace;
    plan_.may_mask_tail = false;
  }

  void pack_load(RecipeId id) {
    RecipeId group = RecipeId::none;
    Recipes fields;
    ByteMap map;
    for (const Byte byte : bytes_[id]) {
      if (byte.is_zero()) {
        map.sources.push_back(ByteMap::kZero);
        continue;
      }
      const Recipe& field = plan_[byte.source];
      if (field.kind != RecipeKind::Field || (group != RecipeId::none && field.operands[0] != group)) return;
      group = field.operands[0];
      map.sources.push_back(static_cast<std::uint8_t>(field.imm * field.element.bytes() + byte.place));
      if (!fields.contains(byte.source)) fields.push_back(byte.source);
    }
    if (fields.size() < 2 || plan_[group].kind != RecipeKind::InterleavedLoad) return;
    map.record_bytes = plan_[group].fields * plan_[group].element.bytes();
    // The load then comes later than it did.
    if (map.record_bytes > 2 * std::ssize(map.sources) || candidate_.shapes->writes(plan_[group].array)) return;
    make_packed(id, RecipeKind::PackedLoad, group, map);
    packed_groups_.emplace_back(group, id);
  }

  void pack_store(RecipeId id) {
    const Recipe group = plan_[id];
    const auto fields = std::span(group.operands).subspan(2);
    // Dependences count in elements of the array's own type.
    if (group.is_masked() || fields.size() != group.fields || !plan_.accesses_are_independent()) return;
    RecipeId word = RecipeId::none;
    ByteMap map{group.fields * group.element.bytes()};
    for (RecipeId field : fields) {
      for (const Byte byte : bytes_of(field)) {
        if (!byte.is_zero() && word != RecipeId::none && byte.source != word) return;
        if (!byte.is_zero()) word = byte.source;
        map.sources.push_back(byte.is_zero() ? ByteMap::kZero : static_cast<std::uint8_t>(byte.place));
      }
    }
    if (word == RecipeId::none || !plan_[word].varies() || map.record_bytes > plan_[word].element.bytes()) return;
    make_packed(id, RecipeKind::PackedStore, id, map);
    plan_[id].element = plan_[word].element;
    plan_[id].operands.push_back(word);
  }

  Candidate& candidate_;
  Plan& plan_;
  ir::Table<RecipeId, Bytes> bytes_;  // Empty where they are a recipe's own.
  std::vector<std::pair<RecipeId, RecipeId>> packed_groups_;
};

}  // namespace

Obstacle pack_words(Candidate& candidate) {
  const Plan& plan = candidate.plan;
  const auto is_narrow_group = [](const Recipe& recipe) {
    const bool is_group = recipe.kind == RecipeKind::InterleavedLoad || recipe.kind == RecipeKind::InterleavedStore;
    return is_group && recipe.block != PlanBlockId::none && recipe.element.is_integer() && recipe.element.bits() < 32;
  };
  if (plan.may_run_whole_steps() && std::ranges::any_of(plan.recipes, is_narrow_group)) WordPacker(candidate).run();
  return {};
}

}  // namespace lanewise::vplan
