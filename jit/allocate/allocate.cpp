#include "jit/allocate/allocate.h"

#include "ir/time_limit.h"
#include "jit/allocate/edges.h"
#include "jit/allocate/instructions.h"
#include "jit/allocate/stack_slots.h"

namespace lanewise::jit {

void allocate_registers(Function& function) {
  function.used_registers = only(frame_register(function));
  function.moves.reserve(function.insts.size() / 2);
  const Liveness liveness(function);
  Tracker tracker(function, liveness);
  ParallelCopy copies(function);
  Edges edges(function, liveness, tracker, copies);
  for (std::uint32_t block = 0; block < function.blocks.size(); ++block) {
    ir::TimeLimit::poll();
    tracker.set_block(block);
    edges.enter_block();
    allocate_instructions(function, liveness, tracker, copies);
    edges.leave_block();
  }
  tracker.add_stores_at_definitions();
  assign_stack_slots(function, liveness);
}

}  // namespace lanewise::jit
