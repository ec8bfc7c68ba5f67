#include "engine/user_function.hpp"

#include <pybind11/stl.h>

#include <exception>
#include <utility>

#include "bindings/binding.hpp"
#include "bindings/strings.hpp"

namespace fastnlg {
namespace {

// `explain` raises the exception that a failure stands for. It also keeps the machine code alive.
struct PythonUserFunction : UserFunction {
  PythonUserFunction(uintptr_t address, py::function on_failure)
      : UserFunction(reinterpret_cast<Entry>(address)), explain(std::move(on_failure)) {}

  py::function explain;
};

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const UserFunctionFailure& failure) {
    const auto& function = static_cast<const PythonUserFunction&>(*failure.function);
    try {
      function.explain(failure.hypothesis, failure.reference, to_str(failure.hypothesis_text),
                       to_str(failure.reference_text));
    } catch (py::error_already_set& error) {
      error.restore();
    }
  }
}

const RegisterBinding kBinding([](py::module_& module) {
  py::class_<PythonUserFunction, Model, std::shared_ptr<PythonUserFunction>>(module, "UserFunction")
      .def(py::init<uintptr_t, py::function>());
  py::register_local_exception_translator(&translate);
});

}  // namespace
}  // namespace fastnlg
