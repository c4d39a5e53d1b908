#pragma once

#include <cstdint>
#include <exception>
#include <span>

#include "jit/code.h"
#include "jit/relays.h"
#include "runtime/call/reserve.h"
#include "runtime/call/scratch.h"
#include "runtime/call/workspace.h"

namespace lanewise::runtime {

class Team;
struct RelayState;
struct Unit;

/// What the threads of one call have in common.
struct SharedContext {
  const Unit& unit;
  ScratchBudget budget;
  Reserve* reserve;  // Of a prepared call, or null.
};

/// What the helpers get from a frame's context slot. Each thread of a call has its own.
struct Context {
  /// The status of code that an exception has ended.
  static constexpr std::uint32_t kThrew = ~0U;

  /// With a `team` it runs the kernel's own code, and without one a chunk. `arena` is for its scratch arrays.
  Context(SharedContext& shared, Team* team, std::span<std::byte> arena)
      : shared(shared),
        scratch(shared.budget, arena, /*may_use_heap=*/shared.reserve == nullptr),
        workspace(shared.reserve == nullptr
                      ? Workspace()
                      : Workspace(shared.reserve->workspace(team != nullptr ? Reserve::kKernel : Reserve::kChunk))),
        team(team) {}

  static Context& of(void* context) { return *static_cast<Context*>(context); }

  /// Puts itself in the frame and runs the code, on a stack of its own if it needs much. Gives the status.
  std::uint32_t run(const jit::Code& code, std::uint64_t* frame) noexcept;

  SharedContext& shared;
  Scratch scratch;
  Workspace workspace;
  Team* team;                         // Only on the calling thread.
  RelayState* relay_state = nullptr;  // While code runs that may call an `extern fn`.
  std::exception_ptr exception;       // With `kThrew`. It waits here because it cannot pass through machine code.
};

/// Whether code may run on the caller's stack, and so without a `Context`.
bool fits_any_stack(const jit::Code& code);

/// What machine code calls in place of the unit's `extern fn`s. Throws `jit::MapError`.
jit::Relays make_relays(const Unit& unit);

}  // namespace lanewise::runtime
