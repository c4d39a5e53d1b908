#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "runtime/call/refusal.h"

namespace lanewise::runtime {

/// Why a prepared call failed, kept without allocating until a thread that may allocate asks for the error.
///
/// One thread writes it and one takes it, and a flag says whose turn it is. So it keeps the earliest failure that has
/// not been taken.
class FailureNote {
 public:
  explicit FailureNote(const Kernel& kernel) : kernel_(kernel), frame_(kernel.frame_slots) {}

  /// Each gives the kind of the error.
  [[gnu::cold]] lw_error_kind note_refusal(const Refusal& refusal) noexcept;
  [[gnu::cold]] lw_error_kind note_stop_at_entry() noexcept;
  [[gnu::cold]] lw_error_kind note_exception(std::exception_ptr exception) noexcept;
  /// `status` is what the code returned.
  [[gnu::cold]] lw_error_kind note_status(const Compiled& compiled, std::uint32_t status,
                                          const std::uint64_t* frame) noexcept;

  /// Throws the `Error` if there is one, and forgets it.
  void take(const std::string& memory_hint);

 private:
  enum class Cause : std::uint8_t { None, Refusal, StopAtEntry, Exception, Status };

  bool is_free() const { return cause_ == Cause::None; }

  const Kernel& kernel_;
  std::atomic<Cause> cause_ = Cause::None;  // It says which of the rest hold, and is written last.
  Refusal refusal_{};
  std::exception_ptr exception_;
  const Compiled* compiled_ = nullptr;
  std::uint32_t status_ = 0;
  std::vector<std::uint64_t> frame_;
};

}  // namespace lanewise::runtime
