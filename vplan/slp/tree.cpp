#include "vplan/slp/tree.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;
using ir::Values;
using Kind = Pack::Kind;

namespace {

constexpr int kDeepest = 64;
constexpr int kLookAhead = 2;
constexpr std::size_t kMostPacks = 256;

/// Vectors are divided and shifted cheaply only by one number for all lanes.
bool wants_one_operand(Op op) {
  return ir::is_division(op) || op == Op::Shl || op == Op::LShr || op == Op::AShr || op == Op::Rotl;
}

/// Each is computed for all lanes, so both must be cheap.
bool may_alternate(Op op) {
  const ir::Signature signature = ir::info(op).signature;
  const bool is_binary = signature == ir::Signature::IntBinary || signature == ir::Signature::FloatBinary;
  return is_binary && ir::weight(op) == 1 && !wants_one_operand(op);
}

/// How well two values would share a vector, by a look at their operands too (Porpodas, Rocha and Goes, CGO 2018).
int likeness(const ir::Function& function, ValueId a, ValueId b, int depth) {
  if (a == b) return 2 + depth;
  if (!resemble(function, a, b)) return 0;
  const ir::Inst& x = function[a];
  const ir::Inst& y = function[b];
  if (x.op == Op::Phi) return x.imm == y.imm ? 2 : 1;
  if (depth == 0 || !ir::has(x.op, ir::kLanewise)) return 1;
  const auto of_args = [&](int left, int right) { return likeness(function, x.args[left], y.args[right], depth - 1); };
  int straight = 0;
  for (int k = 0; k < x.arg_count; ++k) straight += of_args(k, k);
  const int crossed = ir::has(x.op, ir::kCommutes) ? of_args(0, 1) + of_args(1, 0) : 0;
  return 1 + std::max(straight, crossed);
}

/// A hash of the operations that lead to a value. The order of operands plays no part, since the builder sorts them.
std::uint64_t outline_of(const ir::Function& function, ValueId value, int depth) {
  constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  const ir::Inst& inst = function[value];
  if (inst.block == ir::BlockId::entry) return 0;
  std::uint64_t hash = static_cast<std::uint64_t>(inst.op) << 32 | ir::index_of(inst.array);
  if (depth > 0 && ir::has(inst.op, ir::kLanewise)) {
    for (ValueId arg : function.args(inst)) hash += outline_of(function, arg, depth - 1);
  }
  hash *= kMultiplier;
  return hash ^ hash >> 32;
}

}  // namespace

std::vector<Values> group_like_phis(const ir::Function& function, const Values& phis) {
  constexpr int kDepth = 3;
  std::vector<std::pair<ir::Type, std::uint64_t>> keys;
  std::vector<Values> groups;
  for (ValueId phi : phis) {
    if (function[phi].type.is_bool()) continue;
    const std::pair key(function[phi].type, outline_of(function, function[phi].args[1], kDepth));
    const auto known = static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
    if (known == groups.size()) {
      keys.push_back(key);
      groups.emplace_back();
    }
    groups[known].push_back(phi);
  }
  std::erase_if(groups, [](const Values& group) { return group.size() < 2; });
  for (Values& group : groups) std::ranges::sort(group, {}, [&](ValueId phi) { return function[phi].args[1]; });
  return groups;
}

bool resemble(const ir::Function& function, ValueId a, ValueId b) {
  const ir::Inst& x = function[a];
  const ir::Inst& y = function[b];
  return x.op == y.op && x.type == y.type && x.array == y.array && x.flags == y.flags && x.arg_count == y.arg_count;
}

Kind PackTree::operation_kind(const Values& lanes) const {
  const ir::Inst& first = function_[lanes[0]];
  if (!ir::has(first.op, ir::kLanewise) || first.op == Op::Subscript) return Kind::BuildVector;
  Op other = first.op;
  for (ValueId lane : lanes) {
    const ir::Inst& inst = function_[lane];
    if (inst.op != first.op && (other == first.op || other == inst.op) && may_alternate(inst.op) &&
        may_alternate(first.op)) {
      other = inst.op;
    } else if (inst.op != first.op) {
      return Kind::BuildVector;
    }
    const bool is_alike = inst.type == first.type && inst.flags == first.flags &&
                          function_[inst.args[0]].type == function_[first.args[0]].type;
    if (!is_alike || (ir::is_division(first.op) && inst.args[1] != first.args[1])) return Kind::BuildVector;
  }
  return other == first.op ? Kind::Operation : Kind::Alternating;
}

/// The builder sorts the operands of an operation that commutes, so like ones may be on either side.
std::vector<Values> PackTree::operands_of(const Values& lanes) const {
  const auto operands_in = [&](ValueId lane) {
    return Values(function_.args(lane).subspan(function_[lane].op == Op::Store ? 2 : 0));
  };
  const auto commutes = [&](ValueId lane) { return ir::has(function_[lane].op, ir::kCommutes); };
  const auto alike = [&](ValueId a, ValueId b) { return likeness(function_, a, b, kLookAhead); };
  // A lane whose operands cannot change sides is the model for the others.
  const ValueId* fixed = std::ranges::find_if_not(lanes, commutes);
  const Values model = operands_in(fixed == lanes.end() ? lanes[0] : *fixed);

  std::vector<Values> operands(model.size());
  for (ValueId lane : lanes) {
    Values own = operands_in(lane);
    if (commutes(lane) && own != model &&
        alike(own[1], model[0]) + alike(own[0], model[1]) > alike(own[0], model[0]) + alike(own[1], model[1])) {
      std::swap(own[0], own[1]);
    }
    for (std::size_t k = 0; k < operands.size(); ++k) operands[k].push_back(own[k]);
  }
  return operands;
}

int PackTree::build(const Values& lanes, std::uint32_t places, int depth) {
  const auto known =
      std::ranges::find_if(packs, [&](const Pack& pack) { return pack.lanes == lanes && pack.places == places; });
  if (known != packs.end()) return static_cast<int>(known - packs.begin());
  const bool is_too_large = depth >= kDeepest || packs.size() >= kMostPacks;
  Pack pack = is_too_large ? Pack{Kind::BuildVector, lanes} : describe(lanes, places, depth);
  pack.places = places;
  const bool is_leaf = pack.kind == Kind::BuildVector || pack.kind == Kind::Load || !pack.operands.empty();
  const auto index = static_cast<int>(packs.size());
  packs.push_back(std::move(pack));
  if (is_leaf) return index;
  for (const Values& operand : operands_of(lanes)) {
    const int built = build(operand, places, depth + 1);
    packs[index].operands.push_back(built);
  }
  return index;
}

Alternation alternation_of(const ir::Function& function, const Pack& pack) {
  const Op first = function[pack.lanes[0]].op;
  Alternation alternation{first, first, 0};
  for (std::size_t lane = 0; lane < pack.lanes.size(); ++lane) {
    const Op op = function[pack.lanes[lane]].op;
    if (op != first) alternation = {first, op, alternation.other_lanes | std::uint64_t{1} << lane};
  }
  return alternation;
}

}  // namespace lanewise::vplan
