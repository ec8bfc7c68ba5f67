#include "bindings/gil.hpp"

#include <thread>

namespace fastnlg {
namespace {

[[noreturn]] void sleep_forever() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

// Calls `take`, and stops the unwinding here if Python ends the thread instead of returning.
// Inlined into a destructor, which is noexcept, the guard could be optimised away.
template <class Take>
PYBIND11_NOINLINE void take_gil_or_sleep(const Take& take) {
  struct Guard {
    ~Guard() {
      if (!returned) sleep_forever();
    }
    bool returned = false;
  } guard;
  take();
  guard.returned = true;
}

}  // namespace

WithGil::WithGil() {
  // Late in the shutdown, there is no interpreter left to ask.
  if (!Py_IsInitialized() && !PyGILState_GetThisThreadState()) sleep_forever();
  take_gil_or_sleep([&] { state_ = PyGILState_Ensure(); });
  python_was_running_ = Py_IsInitialized();
}

WithGil::~WithGil() {
  // The shutdown began on another thread, and Python code in this scope lost the GIL to it.
  if (python_was_running_ && !Py_IsInitialized()) sleep_forever();
  PyGILState_Release(state_);
}

void WithoutGil::restore() {
  take_gil_or_sleep([&] { PyEval_RestoreThread(saved_); });
}

void WithoutGil::check_signals() {
  if (Clock::now() - last_check_ < std::chrono::milliseconds(50)) return;
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
  last_check_ = Clock::now();
}

}  // namespace fastnlg
