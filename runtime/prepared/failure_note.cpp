#include "runtime/prepared/failure_note.h"

#include <algorithm>
#include <utility>

#include "runtime/call/failures.h"

namespace lanewise::runtime {

/// A prepared call has no deadline.
constexpr StopReason kOnlyStop = StopReason::Cancelled;

lw_error_kind FailureNote::note_refusal(const Refusal& refusal) noexcept {
  if (is_free()) {
    refusal_ = refusal;
    cause_ = Cause::Refusal;
  }
  return refusal.kind();
}

lw_error_kind FailureNote::note_stop_at_entry() noexcept {
  if (is_free()) cause_ = Cause::StopAtEntry;
  return LW_ERROR_CANCELLED;
}

lw_error_kind FailureNote::note_exception(std::exception_ptr exception) noexcept {
  if (is_free()) {
    exception_ = std::move(exception);
    cause_ = Cause::Exception;
  }
  return LW_ERROR_RUN;
}

lw_error_kind FailureNote::note_status(const Compiled& compiled, std::uint32_t status,
                                       const std::uint64_t* frame) noexcept {
  if (is_free()) {
    compiled_ = &compiled;
    status_ = status;
    std::copy_n(frame, frame_.size(), frame_.begin());
    cause_ = Cause::Status;
  }
  return kind_of(kernel_, site_of(compiled, status, frame), kOnlyStop);
}

void FailureNote::take(const std::string& memory_hint) {
  try {
    switch (cause_) {
      case Cause::None: return;
      case Cause::Refusal: refuse(kernel_, refusal_);
      case Cause::StopAtEntry: report(kernel_, stop_at_entry(kernel_), {}, kOnlyStop);
      case Cause::Exception: std::rethrow_exception(std::exchange(exception_, nullptr));
      case Cause::Status: report(kernel_, *compiled_, status_, frame_.data(), kOnlyStop, memory_hint);
    }
  } catch (...) {
    cause_ = Cause::None;
    throw;
  }
}

}  // namespace lanewise::runtime
