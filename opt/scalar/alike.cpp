#include "opt/scalar/alike.h"

namespace lanewise::opt {

using ir::ValueId;

bool is_same_operation(const ir::Inst& a, const ir::Inst& b) {
  return a.op == b.op && a.type == b.type && a.flags == b.flags && a.imm == b.imm && a.array == b.array &&
         a.arg_count == b.arg_count;
}

bool are_alike(const ir::Function& function, ValueId a, ValueId b, int depth) {
  if (a == b) return true;
  const ir::Inst& first = function[a];
  if (depth == 0 || !ir::has(first.op, ir::kLanewise) || !is_same_operation(first, function[b])) return false;
  for (int k = 0; k < first.arg_count; ++k) {
    if (!are_alike(function, first.args[k], function[b].args[k], depth - 1)) return false;
  }
  return true;
}

std::uint64_t hash_of_expression(const ir::Function& function, ValueId value, int depth) {
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  const ir::Inst& inst = function[value];
  if (depth == 0 || !ir::has(inst.op, ir::kLanewise)) return ir::index_of(value);
  auto hash = static_cast<std::uint64_t>(inst.op);
  for (ValueId arg : function.args(inst)) {
    hash = (hash + hash_of_expression(function, arg, depth - 1)) * kMixer;
    hash ^= hash >> 32;
  }
  return hash;
}

}  // namespace lanewise::opt
