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
  explicit HostCaller(const Unit& unit);

  /// Takes the arguments of `AnyFunction`.
  template <class... Registers>
#if defined(__clang__)
  [[clang::no_sanitize("function")]]
#endif
  ResultRegisters
  call(std::size_t index, Registers... registers) noexcept {
    index_ = index;
    Complaint* const outer = std::exchange(complaint_, nullptr);
    ResultRegisters result{};
    try {
      result = reinterpret_cast<AnyFunction>(unit_.externs[index])(registers...);
    } catch (...) {
      note_exception();
    }
    if (Complaint* const made = std::exchange(complaint_, outer)) fail(made);
    return result;
  }

  /// Null until a function has failed. Then an `Error`, unless memory ran out.
  const std::exception_ptr& failure() const { return failure_; }

  /// See `lw_fail_call`.
  static void complain(const char* message, Error::Cause cause) noexcept;

 private:
  struct Complaint;

  /// In a handler.
  static void note_exception() noexcept;
  /// Frees it.
  void fail(Complaint* complaint) noexcept;

  /// What the running function has complained of. It holds no address on the stack, which a host's coroutines may move.
  static thread_local Complaint* this_threads_complaint_;
  static Complaint out_of_memory_;

  const Unit& unit_;
  Complaint*& complaint_;
  std::size_t index_ = 0;
  std::exception_ptr failure_;
};

}  // namespace lanewise::runtime
