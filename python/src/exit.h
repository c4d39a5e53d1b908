// Once Python is exiting, it ends a daemon thread with `pthread_exit` as soon as that asks for the GIL. The unwinding
// would run our destructors without the GIL, and abort the process at the first `noexcept`. So the thread is kept
// where it is until the process ends, as Python itself does from 3.14 on.
#pragma once

#include <Python.h>
#include <unistd.h>

#include <exception>

namespace lanewise::python {

/// Runs `action`, which may take the GIL or run Python code, and holds no object with a destructor meanwhile.
template <class Action>
auto parking_at_exit(Action action) {
  struct Parker {
    ~Parker() {
      const bool thread_is_ending = !has_returned && std::uncaught_exceptions() == exceptions;
      if (!thread_is_ending) return;
      while (true) pause();
    }
    int exceptions = std::uncaught_exceptions();
    bool has_returned = false;
  } parker;
  auto result = action();
  parker.has_returned = true;
  return result;
}

/// Releases the GIL until the end of the scope.
class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    parking_at_exit([&] {
      PyEval_RestoreThread(state_);
      return state_;
    });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Holds the GIL until the end of the scope, on any thread.
class Locked {
 public:
  Locked() = default;
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = parking_at_exit(PyGILState_Ensure);
};

}  // namespace lanewise::python
