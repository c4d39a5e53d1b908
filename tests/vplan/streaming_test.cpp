#include <gtest/gtest.h>

#include "analysis/support.h"
#include "vplan/pipeline.h"
#include "vplan/plain_target.h"

namespace lanewise::vplan {
namespace {

TEST(Streaming, AChunkMeasuresItselfAgainstItsShareOfTheCache) {
  constexpr int kSlot = 20;
  const PlainTarget target;
  const PlannedKernel plan = plan_kernel(ir::parse(analysis::counted_loop(R"(
    %target = subscript i64 0, %i, 1, %n
    store @y %base, %target, %k)")),
                                         target, {.verify = true, .chunks_slot = kSlot});
  const auto is_share = [&](const ir::Inst& inst) {
    return inst.op == ir::Op::UDiv && plan.code.constant(inst.args[0]) == target.cache_bytes / 8 &&
           plan.code[inst.args[1]].op == ir::Op::Argument && plan.code[inst.args[1]].imm == kSlot;
  };
  const auto streams = [](const ir::Inst& inst) { return inst.op == ir::Op::Store && inst.flags == ir::kStreaming; };
  EXPECT_TRUE(std::ranges::any_of(plan.code.insts, is_share));
  EXPECT_TRUE(std::ranges::any_of(plan.code.insts, streams));
}

}  // namespace
}  // namespace lanewise::vplan
