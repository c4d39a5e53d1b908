#include "opt/scalar/element_groups.h"

#include "opt/scalar/alike.h"

namespace lanewise::opt {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

bool may_gain(const analysis::Analyses& analyses, const Group& group) {
  const ir::Function& function = analyses.function;
  bool has_stored = false;
  for (ValueId access : group) {
    const ir::Inst& inst = function[access];
    const LoopId loop = analyses.loops.innermost(inst.block);
    if (loop != LoopId::none && (has_stored || analyses.evolution.is_invariant(inst.args[1], loop))) return true;
    has_stored |= inst.op == Op::Store;
  }
  return false;
}

std::vector<Group> find_groups(Kernel& kernel) {
  const ir::Function& function = kernel.function();
  const analysis::Analyses& analyses = kernel.analyses();
  ir::SmallVector<ir::ArrayId, 16> written;
  for (LoopId loop : analyses.loops.all().ids()) {
    if (analyses.loops[loop].depth == 1) written.append(kernel.accesses().written_by(loop));
  }
  std::ranges::sort(written);

  struct Key {
    ValueId base;
    std::uint64_t index;
    std::size_t place;  // In program order.
    ValueId access;
    auto operator<=>(const Key&) const = default;
  };
  ir::SmallVector<Key, 32> keys;
  for (BlockId block : function.order) {
    if (function[block].terminator == ir::Terminator::Fail) continue;
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (!is_plain_access(inst) || !std::ranges::binary_search(written, kernel.accesses().storage_of(value))) continue;
      keys.push_back({inst.args[0], hash_of_expression(function, inst.args[1]), keys.size(), value});
    }
  }
  std::ranges::sort(keys);

  std::vector<Group> groups;
  for (std::size_t k = 0; k < keys.size();) {
    const ir::Inst& first = function[keys[k].access];
    const auto names_same_element = [&](const ir::Inst& other) {
      return other.args[0] == first.args[0] && are_alike(function, other.args[1], first.args[1]);
    };
    Group group;
    for (; k < keys.size() && names_same_element(function[keys[k].access]); ++k) group.push_back(keys[k].access);
    if (may_gain(analyses, group)) groups.push_back(std::move(group));
  }
  return groups;
}

bool is_ever_written(const ir::Function& function, ir::ArrayId array) {
  const auto& arrays = function.info->arrays;
  return std::ranges::any_of(function.insts, [&](const ir::Inst& inst) {
    return ir::has(inst.op, ir::kWrites) && arrays[inst.array].storage == arrays[array].storage;
  });
}

bool holds_truth(const ir::Function& function, const Group& group) {
  const auto is_load_or_sets_truth = [&](ValueId access) {
    const ir::Inst& inst = function[access];
    if (inst.op == Op::Load) return inst.type == ir::kI8;
    const ir::Inst& stored = function[inst.args[2]];
    const bool is_truth = stored.op == Op::Const ? stored.imm == 0 || stored.imm == 1
                                                 : stored.op == Op::ZExt && function[stored.args[0]].type.is_bool();
    return is_truth && stored.type == ir::kI8;
  };
  const auto only_tests = [&](const ir::Inst& user) {
    const bool tests = (user.op == Op::Ne || user.op == Op::Eq) && function.constant(user.args[1]) == 0;
    return tests || std::ranges::none_of(function.args(user), [&](ValueId arg) { return group.contains(arg); });
  };
  return std::ranges::all_of(group, is_load_or_sets_truth) && std::ranges::all_of(function.insts, only_tests);
}

}  // namespace lanewise::opt
