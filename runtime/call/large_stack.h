#pragma once

#include <cstddef>
#include <memory>

namespace lanewise::runtime {

/// A stack with room for a large frame, and as much again as a usual stack for what that calls.
class LargeStack {
 public:
  LargeStack() = default;
  /// Throws `std::bad_alloc`.
  explicit LargeStack(std::size_t frame_bytes);

  /// One that this thread has kept, if that is large enough. Throws `std::bad_alloc`.
  static LargeStack borrow(std::size_t frame_bytes);
  /// Has this thread keep it, since faulting in a new stack's pages would take longer than most calls.
  static void give_back(LargeStack stack);

  explicit operator bool() const { return pages_ != nullptr; }
  bool holds(std::size_t frame_bytes) const;
  /// Faults in the pages of the frame, and some for what it calls.
  void touch() const;

  /// Runs `action`, which must not throw, on this thread.
  template <class Action>
  void run(const Action& action) const {
    run(&action, [](const void* function) { (*static_cast<const Action*>(function))(); });
  }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(char* pages) const;
  };

  std::size_t size() const { return pages_ ? pages_.get_deleter().size : 0; }
  void run(const void* argument, void (*function)(const void*)) const;

  std::unique_ptr<char, Unmap> pages_{nullptr, Unmap{0}};  // The lowest is a guard.
};

}  // namespace lanewise::runtime
