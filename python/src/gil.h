#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace braze::python {

/// Python ends a daemon thread that wants the GIL during shutdown by unwinding it, which would
/// abort the process here. Such a thread waits for the exit instead.
class WithoutGil {
 public:
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Lets Ctrl-C end a long run. Python handles signals on the main thread alone.
inline void check_signals() {
  if (gettid() != getpid()) return;
  nanobind::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

}  // namespace braze::python
