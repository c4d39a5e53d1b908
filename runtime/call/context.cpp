// Machine code has no unwind tables. So it calls an `extern fn` through a relay, whose handler catches what that
// throws and then leaves the code by `longjmp`. The code owns nothing but scratch memory, which its context frees.

#include "runtime/call/context.h"

#include <csetjmp>

#include "runtime/call/host_caller.h"
#include "runtime/call/large_stack.h"

namespace lanewise::runtime {

struct RelayState {
  explicit RelayState(const SharedContext& shared) : caller(shared.unit, /*may_allocate=*/shared.reserve == nullptr) {}

  HostCaller caller;
  std::jmp_buf escape;
};

namespace {

using dsl::Bits;

ResultRegisters handle_relay(Bits n0, Bits n1, Bits n2, Bits n3, Bits n4, Bits n5, double x0, double x1, double x2,
                             double x3, double x4, double x5, double x6, double x7, void* const* frame,
                             std::size_t index) {
  RelayState& state = *Context::of(frame[ir::frame::kContext]).relay_state;
  const ResultRegisters result = state.caller.call(index, n0, n1, n2, n3, n4, n5, x0, x1, x2, x3, x4, x5, x6, x7);
  if (state.caller.failure()) std::longjmp(state.escape, 1);
  return result;
}

std::uint32_t run_until_escape(RelayState& state, const jit::Code& code, std::uint64_t* frame) {
  if (setjmp(state.escape) != 0) return Context::kThrew;
  return code.entry()(frame);
}

std::uint32_t run_here(Context& context, const jit::Code& code, std::uint64_t* frame) {
  if (context.shared.unit.externs.empty()) return code.entry()(frame);
  RelayState state(context.shared);
  context.relay_state = &state;
  const std::uint32_t status = run_until_escape(state, code, frame);
  context.relay_state = nullptr;
  if (status == Context::kThrew) context.exception = state.caller.failure();
  return status;
}

}  // namespace

bool fits_any_stack(const jit::Code& code) {
  // A kernel's frame, a chunk's and the compiler's may lie on one another, in as little as 512 KB.
  constexpr std::size_t kLargestFrame = 64 << 10;
  return code.stack_bytes() <= kLargestFrame;
}

std::uint32_t Context::run(const jit::Code& code, std::uint64_t* frame) noexcept {
  frame[ir::frame::kContext] = reinterpret_cast<std::uintptr_t>(this);
  std::uint32_t status = kThrew;
  const auto run_code = [&] { status = run_here(*this, code, frame); };
  if (shared.reserve != nullptr && shared.reserve->stack() && team != nullptr) {
    shared.reserve->stack().run(run_code);  // It has room for the frames of the chunks too.
    return status;
  }
  if (shared.reserve != nullptr || fits_any_stack(code)) return run_here(*this, code, frame);
  try {
    LargeStack stack = LargeStack::borrow(code.stack_bytes());
    stack.run(run_code);
    LargeStack::give_back(std::move(stack));
  } catch (...) {
    exception = std::current_exception();
  }
  return status;
}

jit::Relays make_relays(const Unit& unit) {
  return {unit.externs.size(), reinterpret_cast<std::uintptr_t>(handle_relay)};
}

}  // namespace lanewise::runtime
