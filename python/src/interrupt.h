#pragma once

#include <lanewise/lanewise.hpp>

namespace lanewise::python {

/// Call once.
void prepare_for_interrupts();

/// `lanewise.Cancel`. It is used only with the GIL held.
class UserCancel {
 public:
  void request();
  void reset();

  bool is_requested() const { return is_requested_; }
  const Cancel& token() const { return token_; }

 private:
  Cancel token_;
  bool is_requested_ = false;
};

struct Watch;

/// While one lives on the main thread, a call that uses its token runs Python's signal handlers now and then, and is
/// cancelled if one raises. With a `cancel`, it begins and ends with the GIL held.
class InterruptScope {
 public:
  /// `cancel`, which may be null, stops the call too.
  explicit InterruptScope(const UserCancel* cancel);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  /// May be null.
  const Cancel* token() const { return token_; }
  /// Makes the call. If a handler raised, that is thrown instead of any failure.
  template <class Call>
  void run(Call call) const {
    try {
      call();
    } catch (const Error&) {
      rethrow_from_handler();
      throw;
    }
    rethrow_from_handler();  // The kernel may have ended before it looked at the token again.
  }

 private:
  void rethrow_from_handler() const;

  Watch* watch_ = nullptr;
  const Cancel* token_ = nullptr;
};

}  // namespace lanewise::python
