#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <optional>

#include "runtime/cancellation.hpp"

namespace fastnlg {

namespace py = pybind11;

// Defining one at namespace scope adds a file's classes and functions to the module. They are
// bound after the text layer and the engine, whose types they may use.
struct RegisterBinding {
  explicit RegisterBinding(void (*bind)(py::module_&));
};

void bind_text(py::module_& module);
void bind_engine(py::module_& module);

// Work on fewer code units than this is over sooner than the GIL can change hands.
constexpr size_t kTinyWork = 4096;

// Lets other Python threads run, and turns Ctrl-C into an exception at the next
// poll_cancellation(). Hold a reference to everything that the work borrows.
class WithoutGil {
 public:
  explicit WithoutGil(size_t work = kTinyWork) {
    if (work >= kTinyWork) release_.emplace();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void check_signals() {
    if (Clock::now() - last_check_ < std::chrono::milliseconds(50)) return;
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    last_check_ = Clock::now();
  }

  std::optional<py::gil_scoped_release> release_;
  Clock::time_point last_check_ = Clock::now();
  CancellationScope scope_{[this] { check_signals(); }};
};

}  // namespace fastnlg
