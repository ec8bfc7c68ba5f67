#pragma once

#include <cstdint>
#include <type_traits>

#include "bindings/binding.hpp"
#include "runtime/span.hpp"

namespace fastnlg {

// A contiguous buffer of T, or of raw bytes that hold T, valid while `info` lives. Arrays cross the
// boundary this way so that the module never imports NumPy.
template <class T>
Span<T> as_span(const py::buffer_info& info) {
  py::ssize_t bytes = info.itemsize;
  bool fits = info.itemsize == 1 || info.item_type_is_equivalent_to<std::remove_const_t<T>>();
  for (auto axis = static_cast<size_t>(info.ndim); axis-- > 0; bytes *= info.shape[axis]) {
    fits = fits && (info.strides[axis] == bytes || info.shape[axis] <= 1 || info.size == 0);
  }
  const auto size = static_cast<size_t>(bytes);
  if (!fits || size % sizeof(T) != 0 ||
      (size > 0 && reinterpret_cast<uintptr_t>(info.ptr) % alignof(T) != 0)) {
    throw py::value_error("an array is not contiguous, or has the wrong element type");
  }
  return {static_cast<T*>(info.ptr), size / sizeof(T)};
}

template <class T>
Span<T> as_span(const py::buffer_info& info, size_t expected_size) {
  const Span<T> values = as_span<T>(info);
  if (values.size() != expected_size) throw py::value_error("an array has the wrong size");
  return values;
}

template <class Container>
py::bytes to_bytes(const Container& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])};
}

}  // namespace fastnlg
