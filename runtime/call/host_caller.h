#pragma once

#include <cstddef>
#include <exception>
#include <utility>

#include "dsl/tree.h"
#include "jit/host.h"
#include "runtime/compile/unit.h"

namespace lanewise::runtime {

using jit::AnyFunction;
using jit::ResultRegisters;

/// Calls a unit's `extern fn`s on one thread, and notes if one throws or calls `lw_fail_call`.
class HostCaller {
 public:
  /// In a library that `dlopen` has loaded, a thread's first use of a `thread_local` allocates. Unless it
  /// `may_allocate`, this uses none until a function has failed on the thread.
  explicit HostCaller(const Unit& unit, bool may_allocate = true)
      : unit_(unit), complaint_(may_allocate ? &this_threads_complaint() : nullptr) {}

  /// Takes the arguments of `AnyFunction`.
  template <class... Registers>
#if defined(__clang__)
  [[clang::no_sanitize("function")]]
#endif
  ResultRegisters
  call(std::size_t index, Registers... registers) noexcept {
    index_ = index;
    Complaint* const outer = exchange_complaint(nullptr);
    ResultRegisters result{};
    try {
      result = reinterpret_cast<AnyFunction>(unit_.externs[index])(registers...);
    } catch (...) {
      note_exception();
    }
    if (Complaint* const made = exchange_complaint(outer)) fail(made);
    return result;
  }

  /// Null until a function has failed. Then an `Error`, unless memory ran out.
  const std::exception_ptr& failure() const { return failure_; }

  /// See `lw_fail_call`.
  static void complain(const char* message, Error::Cause cause) noexcept;

 private:
  struct Complaint;

  /// What the running function has complained of. It holds no address on the stack, which a host's coroutines may move.
  static Complaint*& this_threads_complaint() noexcept;
  static bool has_thread_complained() noexcept;

  Complaint* exchange_complaint(Complaint* next) noexcept {
    if (complaint_ == nullptr) {
      if (!has_thread_complained()) return nullptr;
      complaint_ = &this_threads_complaint();
    }
    return std::exchange(*complaint_, next);
  }

  /// In a handler.
  static void note_exception() noexcept;
  /// Frees it.
  void fail(Complaint* complaint) noexcept;

  static Complaint out_of_memory_;

  const Unit& unit_;
  Complaint** complaint_;
  std::size_t index_ = 0;
  std::exception_ptr failure_;
};

}  // namespace lanewise::runtime
