#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bindings/binding.hpp"
#include "engine/corpus.hpp"
#include "text/text.hpp"

namespace fastnlg {

// A str's own storage. pybind11's string casters would attach a lasting UTF-8 copy to it instead,
// and refuse lone surrogates.
inline Text borrow(PyObject* string) {
  const auto encoding = PyUnicode_IS_ASCII(string)                       ? Text::Encoding::ascii
                        : PyUnicode_KIND(string) == PyUnicode_1BYTE_KIND ? Text::Encoding::latin1
                        : PyUnicode_KIND(string) == PyUnicode_2BYTE_KIND ? Text::Encoding::ucs2
                                                                         : Text::Encoding::ucs4;
  return {PyUnicode_DATA(string), static_cast<size_t>(PyUnicode_GET_LENGTH(string)), encoding};
}

// Raises fastnlg's RowError, which reads "column[row] problem".
[[noreturn]] void refuse_row(const std::string& column, size_t row, const std::string& problem);

py::str to_str(std::string_view utf8);

// A str, or for a text that arrived tokenised a list of str.
py::object to_python(const Text& text);

// The subclass of tuple from which fastnlg.Tokens derives.
py::handle tokens_type();

// A list or tuple of words or ids, in Text::Encoding::tokens. `where` names it in errors.
std::string pack_tokens(py::handle tokens, const std::string& where);

// A list, tuple, Tokens or ArrowColumn with one text an item. `name` is the argument's, for errors.
std::shared_ptr<Texts> read_texts(py::handle items, const std::string& name);

// The same with one or more texts an item, into the corpus's references.
void read_references(py::handle items, Corpus& corpus);

}  // namespace fastnlg
