#include "runtime/prepared/scratch_needs.h"

#include <algorithm>

#include "frontend/frame_layout.h"
#include "runtime/compile/scope.h"

namespace lanewise::runtime {
namespace {

using frontend::CallSizes;

constexpr std::size_t kBytesArgument = 2;  // After the helper's address and the context.
/// No address space holds more. A negative length, or a product of lengths that overflows, comes to more.
constexpr std::uint64_t kLargestBlock = ir::kMaxExtent;

bool is_allocation(const ir::Function& function, ir::ValueId value) {
  if (function[value].op != ir::Op::Call) return false;
  const ir::Inst& callee = function[function.args(value)[0]];
  return callee.op == ir::Op::Argument && callee.imm == frontend::helper::kAllocate;
}

}  // namespace

ScratchNeeds scratch_needs(const dsl::Function& kernel, const frontend::Variant& variant) {
  const CompileScope scope;
  const ir::Function function = frontend::lower(kernel, variant).function;
  ScratchNeeds needs;
  CallSizes sizes;
  CallSizes::Copied copied;
  CallSizes::Results results;
  for (const ir::BlockId block : function.order) {
    for (const ir::ValueId value : function.insts_of(block)) {
      if (!is_allocation(function, value)) continue;
      ++needs.arrays;
      const std::int32_t place = sizes.add(function, function.args(value)[kBytesArgument], copied);
      if (place == CallSizes::kUnknown) {
        needs.line_of_unknown = needs.line_of_unknown.value_or(function[value].line);
        continue;
      }
      sizes.evaluate(variant.example, results);
      // With any other size, a run fails as an ordinary call does, or never comes here.
      if (const auto bytes = static_cast<std::uint64_t>(results[place]); bytes <= kLargestBlock) {
        needs.bytes = std::min(needs.bytes + bytes, kLargestBlock);
      }
    }
  }
  return needs;
}

}  // namespace lanewise::runtime
