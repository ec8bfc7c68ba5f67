#include <pybind11/stl.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "bindings/binding.hpp"
#include "bindings/strings.hpp"
#include "text/lowercase.hpp"
#include "text/tokenizer.hpp"
#include "text/utf8.hpp"

namespace fastnlg {
namespace {

// Unicode normalisation, then a user's tokeniser. Either may be None.
class PythonPreparation : public Preparation {
 public:
  PythonPreparation(py::object form, bool lowercase, py::object function)
      : form_(std::move(form)), lowercase_(lowercase), function_(std::move(function)) {}

  ~PythonPreparation() override {
    const WithGil gil;
    form_ = function_ = py::object();
  }

  Texts apply(const Texts& texts) const override {
    const WithGil gil;
    const py::object normalize = py::module_::import("unicodedata").attr("normalize");
    Texts prepared;
    prepared.reserve(texts.size());
    for (const Text& text : texts) {
      if (text.encoding == Text::Encoding::ascii && function_.is_none()) {
        prepared.borrow(text);
        continue;
      }
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      const py::object original = to_python(text);
      const py::object changed = text.encoding == Text::Encoding::tokens
                                     ? prepare_tokens(original, normalize)
                                     : prepare_string(original, normalize);
      if (changed.is(original)) {
        prepared.borrow(text);
      } else if (py::isinstance<py::str>(changed)) {
        std::string bytes;
        utf8::append(borrow(changed.ptr()), bytes);
        prepared.own(std::move(bytes), Text::Encoding::utf8);
      } else {
        prepared.own(pack_tokens(changed, "the tokeniser's result"), Text::Encoding::tokens);
      }
    }
    return prepared;
  }

  bool same_as(const Preparation& preparation) const override {
    const auto& other = dynamic_cast<const PythonPreparation&>(preparation);
    const WithGil gil;
    return form_.equal(other.form_) && lowercase_ == other.lowercase_ &&
           function_.equal(other.function_);
  }

 private:
  py::object prepare_tokens(const py::object& tokens, const py::object& normalize) const {
    if (form_.is_none() && !lowercase_) return tokens;
    py::list prepared;
    for (const py::handle token : tokens) prepared.append(prepare_text(token, normalize));
    return prepared;
  }

  py::object prepare_text(py::handle text, const py::object& normalize) const {
    const py::object normal =
        form_.is_none() ? py::reinterpret_borrow<py::object>(text) : normalize(form_, text);
    return lowercase_ ? normal.attr("lower")() : normal;
  }

  py::object prepare_string(py::object text, const py::object& normalize) const {
    text = prepare_text(text, normalize);
    if (function_.is_none()) return text;
    const py::object result = function_(text);
    if (py::isinstance<py::str>(result)) return result;
    if (!py::isinstance<py::iterable>(result) || py::hasattr(result, "keys")) {
      throw py::type_error(
          std::string("the tokeniser returned a value of type ") + Py_TYPE(result.ptr())->tp_name +
          "; it must return a list of tokens, or a string with spaces between them");
    }
    return py::list(result);
  }

  py::object form_;
  bool lowercase_;
  py::object function_;
};

Tokenizer make_tokenizer(const std::string& scheme, bool lowercase, bool stem,
                         const py::object& normalize, const py::object& function) {
  if (normalize.is_none() && function.is_none()) return Tokenizer(scheme, lowercase, stem);
  // A function sees lower-cased text, and what it returns stays as it is.
  const bool before = lowercase && !function.is_none();
  return Tokenizer(scheme, lowercase && !before, stem,
                   std::make_shared<PythonPreparation>(normalize, before, function));
}

py::list tokenize(const Tokenizer& tokenizer, const Texts& texts) {
  const PreparedTexts prepared(tokenizer, texts);
  TokenBuffer buffer;
  py::list all(prepared.size());
  for (size_t index = 0; index < prepared.size(); ++index) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    buffer.clear();
    tokenizer.tokenize(prepared[index], buffer);
    const Sentence sentence = buffer[0];
    py::list words(sentence.size());
    for (size_t at = 0; at < sentence.size(); ++at) words[at] = to_str(sentence.word(at));
    all[index] = words;
  }
  return all;
}

py::list to_list(const Texts& texts) {
  py::list all(texts.size());
  for (size_t index = 0; index < texts.size(); ++index) all[index] = to_python(texts[index]);
  return all;
}

size_t count_tokenized(const Texts& texts) {
  return static_cast<size_t>(std::count_if(texts.begin(), texts.end(), [](const Text& text) {
    return text.encoding == Text::Encoding::tokens;
  }));
}

template <class Unit>
bool ends_with(const Text& text, std::string_view ascii) {
  const Unit* end = static_cast<const Unit*>(text.data) + text.size;
  return text.size >= ascii.size() &&
         std::equal(ascii.begin(), ascii.end(), end - ascii.size(),
                    [](char wanted, Unit unit) { return static_cast<Unit>(wanted) == unit; });
}

size_t count_ending(const Texts& texts, std::string_view ascii) {
  return static_cast<size_t>(std::count_if(texts.begin(), texts.end(), [&](const Text& text) {
    return text.encoding == Text::Encoding::ucs4   ? ends_with<uint32_t>(text, ascii)
           : text.encoding == Text::Encoding::ucs2 ? ends_with<uint16_t>(text, ascii)
                                                   : ends_with<uint8_t>(text, ascii);
  }));
}

}  // namespace

void bind_text(py::module_& module) {
  set_lowercase_mapping([](char32_t c) { return static_cast<char32_t>(Py_UNICODE_TOLOWER(c)); });
  module.attr("Tokenized") = tokens_type();
  module.def("scheme_names", &scheme_names);

  py::class_<Texts, std::shared_ptr<Texts>>(module, "Texts")
      .def(py::init(&read_texts))
      .def("__len__", &Texts::size)
      .def("to_list", &to_list)
      .def("count_ending", &count_ending)
      .def("count_tokenized", &count_tokenized);

  py::class_<Tokenizer>(module, "Tokenizer")
      .def(py::init(&make_tokenizer))
      .def("tokenize", &tokenize);
}

}  // namespace fastnlg
