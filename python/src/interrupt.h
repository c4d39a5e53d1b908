#pragma once

#include <lanewise/lanewise.hpp>

namespace lanewise::python {

/// Call once. `main_thread` is `threading.main_thread().ident`.
void prepare_for_interrupts(unsigned long main_thread);

/// While one lives on the main thread, SIGINT requests its token, as well as reaching Python's handler.
class InterruptScope {
 public:
  /// Without `cancel`, the main thread uses a token of ours, and other threads none.
  explicit InterruptScope(const Cancel* cancel);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  const Cancel* cancel() const { return cancel_; }

 private:
  const Cancel* cancel_;
  bool is_watched_;
};

}  // namespace lanewise::python
