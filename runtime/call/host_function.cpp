#include "runtime/call/host_function.h"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "dsl/text.h"

namespace lanewise::runtime {
namespace {

/// A host function that is running on this thread.
struct Running {
  const Unit& unit;
  std::size_t index;
  std::exception_ptr failure;

  Error error(const char* message, Error::Cause cause) const {
    const dsl::Function& declared = **std::ranges::find(unit.program.externs, index, &dsl::Function::extern_index);
    const dsl::Diagnostic diagnostic{.position = declared.position,
                                     .message = dsl::concat(dsl::quoted(declared.name), " failed: ", message)};
    Error made(LW_ERROR_RUN, diagnostic, unit.source);
    made.cause = std::move(cause);
    return made;
  }

  /// Only the first failure counts. If memory runs out on the way, that is the failure.
  void fail(const char* message, Error::Cause cause = {}) noexcept {
    if (failure) return;
    try {
      throw error(message, std::move(cause));
    } catch (...) {
      failure = std::current_exception();
    }
  }
};

thread_local Running* innermost = nullptr;

/// `pthread_exit` unwinds the stack, as when Python ends a daemon thread at exit. That cannot get through machine
/// code, and to swallow it aborts the process, so the thread stays here.
[[noreturn]] void park_thread() {
  while (true) pause();
}

}  // namespace

#if defined(__clang__)
[[clang::no_sanitize("function")]]
#endif
ResultRegisters
call_host_function(const Unit& unit, std::size_t index, const ArgumentRegisters& arguments) {
  using dsl::Bits;
  using Any = ResultRegisters (*)(Bits, Bits, Bits, Bits, Bits, Bits, double, double, double, double, double, double,
                                  double, double);
  const auto function = reinterpret_cast<Any>(unit.externs[index]);
  const auto& [n, x] = arguments;
  Running running{unit, index};
  Running* const outer = std::exchange(innermost, &running);
  ResultRegisters result{};
  try {
    result = function(n[0], n[1], n[2], n[3], n[4], n[5], x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]);
  } catch (const std::exception& exception) {
    running.fail(exception.what());
  } catch (...) {
    if (!std::current_exception()) park_thread();
    running.fail("it threw an exception");
  }
  innermost = outer;
  if (running.failure) std::rethrow_exception(running.failure);
  return result;
}

void fail_host_function(const char* message, void* cause, void (*free_cause)(void*)) noexcept {
  Error::Cause owned(cause, {free_cause});
  if (innermost != nullptr) innermost->fail(message != nullptr ? message : "it gave no reason", std::move(owned));
}

}  // namespace lanewise::runtime
