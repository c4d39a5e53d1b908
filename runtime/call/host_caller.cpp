#include "runtime/call/host_caller.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "dsl/text.h"

namespace lanewise::runtime {
namespace {

/// Marks the threads that have ever complained. Unlike a `thread_local`, a key is read without allocating.
pthread_key_t mark;
std::atomic<bool> marks_work = pthread_key_create(&mark, nullptr) == 0;

/// `pthread_exit` unwinds the stack, as when Python ends a daemon thread at exit. That cannot get through machine
/// code, and to swallow it aborts the process, so the thread stays here.
[[noreturn]] void park_thread() {
  while (true) pause();
}

Error error_from(const Unit& unit, std::size_t index, const std::string& message, Error::Cause cause) {
  const dsl::Function& declared = **std::ranges::find(unit.program.externs, index, &dsl::Function::extern_index);
  const dsl::Diagnostic diagnostic{.position = declared.position,
                                   .message = dsl::concat(dsl::quoted(declared.name), " failed: ", message)};
  Error error(LW_ERROR_RUN, diagnostic, unit.source);
  error.cause = std::move(cause);
  return error;
}

}  // namespace

struct HostCaller::Complaint {
  std::string message;
  Error::Cause cause;
};

HostCaller::Complaint HostCaller::out_of_memory_;

HostCaller::Complaint*& HostCaller::this_threads_complaint() noexcept {
  thread_local Complaint* complaint = nullptr;
  return complaint;
}

bool HostCaller::has_thread_complained() noexcept { return !marks_work || pthread_getspecific(mark) != nullptr; }

void HostCaller::complain(const char* message, Error::Cause cause) noexcept {
  if (marks_work && pthread_setspecific(mark, &mark) != 0) marks_work = false;
  Complaint*& complaint = this_threads_complaint();
  if (complaint != nullptr) return;
  try {
    complaint = new Complaint{message != nullptr ? message : "it gave no reason", std::move(cause)};
  } catch (const std::bad_alloc&) {
    complaint = &out_of_memory_;
  }
}

void HostCaller::note_exception() noexcept {
  if (!std::current_exception()) park_thread();
  try {
    throw;
  } catch (const std::exception& exception) {
    complain(exception.what(), {});
  } catch (...) {
    complain("it threw an exception", {});
  }
}

void HostCaller::fail(Complaint* complaint) noexcept {
  try {
    if (complaint == &out_of_memory_) throw std::bad_alloc();
    const std::unique_ptr<Complaint> owned(complaint);
    throw error_from(unit_, index_, owned->message, std::move(owned->cause));
  } catch (...) {
    failure_ = std::current_exception();
  }
}

}  // namespace lanewise::runtime
