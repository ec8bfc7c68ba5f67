#include <vector>

#include "bindings/binding.hpp"
#include "runtime/simd.hpp"

namespace fastnlg {
namespace {

std::vector<void (*)(py::module_&)>& bindings() {
  static std::vector<void (*)(py::module_&)> all;
  return all;
}

}  // namespace

RegisterBinding::RegisterBinding(void (*bind)(py::module_&)) { bindings().push_back(bind); }

}  // namespace fastnlg

PYBIND11_MODULE(_native, module) {
  module.def("simd_level", &fastnlg::simd_level_name);
  fastnlg::bind_text(module);
  fastnlg::bind_engine(module);
  for (const auto bind : fastnlg::bindings()) bind(module);
}
