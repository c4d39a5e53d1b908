#include "runtime/call/execute.h"

#include <cmath>

#include "runtime/call/context.h"
#include "runtime/call/team.h"

namespace lanewise::runtime {
namespace {

namespace helper = frontend::helper;

void* allocate(void* context, std::int64_t bytes, std::int64_t zeroed) {
  return Context::of(context).scratch.allocate(bytes, zeroed != 0);
}

void release(void* context, void* memory) { Context::of(context).scratch.release(memory); }

void* workspace(void* context) { return Context::of(context).workspace.memory(); }

template <class Float>
Float remainder_of(Float a, Float b) {
  return std::fmod(a, b);
}

template <class Pointer>
std::uint64_t address_of(Pointer pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace

std::uint32_t execute_with_helpers(const Kernel& kernel, const Compiled& compiled, std::uint64_t* frame,
                                   Reserve* reserve, std::exception_ptr& exception) noexcept {
  // Only for a short call would the heap take a noticeable part of the time.
  alignas(64) std::byte small_arena[8 << 10];
  SharedContext shared{kernel.unit, ScratchBudget(kernel.unit.options.scratch_limit), reserve};
  Team team(kernel, compiled, frame);
  Context context(shared, &team, reserve != nullptr ? reserve->scratch() : small_arena);
  frame[helper::kAllocate] = address_of<helper::Allocate>(allocate);
  frame[helper::kRelease] = address_of<helper::Release>(release);
  frame[helper::kWorkspace] = address_of<opt::nests::Workspace::Helper>(workspace);
  frame[helper::kFmodF32] = address_of(remainder_of<float>);
  frame[helper::kFmodF64] = address_of(remainder_of<double>);
  for (std::size_t index = 0; index < kernel.unit.externs.size(); ++index) {
    frame[kernel.externs_slot + index] = compiled.relays.address(index);
  }
  const std::uint32_t status = team.status(context.run(compiled.code, frame));
  if (status == Context::kThrew) exception = std::move(context.exception);
  return status;
}

}  // namespace lanewise::runtime
