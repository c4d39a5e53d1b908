#include <algorithm>

#include "vplan/recipes/passes.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Values;
using Kind = RecordPack::Kind;

constexpr int kNoPack = -1;
constexpr int kDeepest = 64;
constexpr std::size_t kMostPacks = 256;

/// A difference is a sum with one sign flipped, so complex products pack.
bool is_float_sum(Op op) { return op == Op::FAdd || op == Op::FSub; }

class RecordPacker {
 public:
  explicit RecordPacker(Recipes& recipes) : recipes_(recipes), packs_(recipes.packs) {}

  void pack(AccessGroup& stores) {
    Values fields(stores.stride, ValueId::none);
    for (const AccessGroup::Member& member : stores.members) fields[member.offset] = recipes_[member.access].args[2];
    const std::size_t older = packs_.size();
    stores.pack = build(fields, 0);
    if (stores.pack != kNoPack && saves_shuffles(older)) return;
    stores.pack = kNoPack;
    packs_.resize(older, RecordPack{});
    for (RecordPack& pack : packs_) pack.user = pack.user < std::ssize(packs_) ? pack.user : kNoPack;
  }

 private:
  /// Spreading a value over its record costs about half of what taking records apart or putting them together does.
  bool saves_shuffles(std::size_t first) const {
    int saved = 2;
    for (const RecordPack& pack : std::span(packs_).subspan(first)) {
      if (pack.kind == Kind::Loaded) saved += 2;
      if (pack.kind == Kind::Shared && !recipes_.shape(pack.fields[0]).is_uniform()) --saved;
    }
    return saved > 0;
  }

  /// In their own order, or in any if no record straddles two vectors.
  bool are_loaded_together(const Values& fields) const {
    const auto is_field = [&](ValueId value) {
      return recipes_[value].op == Op::Load && recipes_.recipe[value] == Recipe::Interleaved;
    };
    if (!std::ranges::all_of(fields, is_field)) return false;
    const AccessGroup& group = recipes_.group_of(fields[0]);
    if (group.stride != std::ssize(fields) || group.span != group.stride) return false;
    const bool may_permute = group.stride == 2 || group.stride == 4;
    for (int k = 0; k < group.stride; ++k) {
      const auto* member = std::ranges::find(group.members, fields[k], &AccessGroup::Member::access);
      if (member == group.members.end() || (member->offset != k && !may_permute)) return false;
    }
    return true;
  }

  bool resemble(ValueId a, ValueId b) const {
    const ir::Inst& x = recipes_[a];
    const ir::Inst& y = recipes_[b];
    const bool is_same_op = x.op == y.op || (is_float_sum(x.op) && is_float_sum(y.op));
    return is_same_op && x.type == y.type && x.flags == y.flags && x.array == y.array &&
           recipes_.varies(a) == recipes_.varies(b);
  }

  bool are_one_operation(const Values& fields) const {
    const ir::Inst& first = recipes_[fields[0]];
    if (!ir::has(first.op, ir::kLanewise) || first.op == Op::Subscript) return false;
    const bool wants_one_operand = ir::is_division(first.op) || first.op == Op::Shl || first.op == Op::LShr ||
                                   first.op == Op::AShr || first.op == Op::Rotl;
    return std::ranges::all_of(fields, [&](ValueId field) {
      const ir::Inst& inst = recipes_[field];
      return resemble(field, fields[0]) && recipes_.varies(field) && recipes_.recipe[field] != Recipe::Serial &&
             recipes_[inst.args[0]].type == recipes_[first.args[0]].type &&
             (!wants_one_operand || inst.args[1] == first.args[1]);
    });
  }

  std::optional<Kind> kind_of(const Values& fields) const {
    if (are_loaded_together(fields)) return Kind::Loaded;
    if (std::ranges::count(fields, fields[0]) == std::ssize(fields)) return Kind::Shared;
    const auto is_uniform_number = [&](ValueId field) {
      return recipes_.shape(field).is_uniform() && !recipes_[field].type.is_bool();
    };
    if (std::ranges::all_of(fields, is_uniform_number)) return Kind::Pattern;
    return are_one_operation(fields) ? std::optional(Kind::Operation) : std::nullopt;
  }

  /// The builder sorts the operands of an operation that commutes, so like ones may be on either side.
  Values operand(const Values& fields, int k) const {
    const ir::Inst& first = recipes_[fields[0]];
    const auto likeness = [&](ValueId a, ValueId b) { return (resemble(a, b) ? 1 : 0) + (a == b ? 2 : 0); };
    Values operands;
    for (ValueId field : fields) {
      const auto& args = recipes_[field].args;
      const bool is_swapped = ir::has(recipes_[field].op, ir::kCommutes) &&
                              likeness(args[1], first.args[0]) + likeness(args[0], first.args[1]) >
                                  likeness(args[0], first.args[0]) + likeness(args[1], first.args[1]);
      operands.push_back(args[is_swapped ? 1 - k : k]);
    }
    return operands;
  }

  int build(const Values& fields, int depth) {
    const auto known = std::ranges::find(packs_, fields, &RecordPack::fields);
    if (known != packs_.end()) return static_cast<int>(known - packs_.begin());
    const std::optional<Kind> kind = kind_of(fields);
    if (!kind || depth == kDeepest || packs_.size() >= kMostPacks) return kNoPack;

    RecordPack pack{*kind, fields};
    for (int k = 0; kind == Kind::Operation && k < recipes_[fields[0]].arg_count; ++k) {
      pack.operands.push_back(build(operand(fields, k), depth + 1));
      if (pack.operands.back() == kNoPack) return kNoPack;
    }
    const int index = static_cast<int>(packs_.size());
    for (int read : pack.operands) packs_[read].user = packs_[read].user < 0 ? index : packs_[read].user;
    packs_.push_back(std::move(pack));
    return index;
  }

  Recipes& recipes_;
  std::vector<RecordPack>& packs_;
};

}  // namespace

void pack_records(Recipes& recipes) {
  RecordPacker packer(recipes);
  for (AccessGroup& group : recipes.groups) {
    const ValueId first = group.members[0].access;
    const bool is_whole = std::ssize(group.members) == group.stride && recipes.mask_of(first) == ValueId::none;
    if (is_whole && recipes[first].op == Op::Store) packer.pack(group);
  }
}

}  // namespace lanewise::vplan
