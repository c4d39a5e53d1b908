#include "runtime/call/host_caller.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "dsl/text.h"

namespace lanewise::runtime {
namespace {

thread_local HostCaller* innermost = nullptr;

/// `pthread_exit` unwinds the stack, as when Python ends a daemon thread at exit. That cannot get through machine
/// code, and to swallow it aborts the process, so the thread stays here.
[[noreturn]] void park_thread() {
  while (true) pause();
}

Error error_from(const Unit& unit, std::size_t index, const char* message, Error::Cause cause) {
  const dsl::Function& declared = **std::ranges::find(unit.program.externs, index, &dsl::Function::extern_index);
  const dsl::Diagnostic diagnostic{.position = declared.position,
                                   .message = dsl::concat(dsl::quoted(declared.name), " failed: ", message)};
  Error error(LW_ERROR_RUN, diagnostic, unit.source);
  error.cause = std::move(cause);
  return error;
}

}  // namespace

HostCaller::HostCaller(const Unit& unit) : unit_(unit), outer_(std::exchange(innermost, this)) {}

HostCaller::~HostCaller() { innermost = outer_; }

void HostCaller::fail_innermost(const char* message, Error::Cause cause) noexcept {
  if (innermost != nullptr) innermost->fail(message != nullptr ? message : "it gave no reason", std::move(cause));
}

void HostCaller::note_exception() noexcept {
  if (!std::current_exception()) park_thread();
  try {
    throw;
  } catch (const std::exception& exception) {
    fail(exception.what());
  } catch (...) {
    fail("it threw an exception");
  }
}

void HostCaller::fail(const char* message, Error::Cause cause) noexcept {
  if (failure_) return;
  try {
    throw error_from(unit_, index_, message, std::move(cause));
  } catch (...) {
    failure_ = std::current_exception();
  }
}

}  // namespace lanewise::runtime
