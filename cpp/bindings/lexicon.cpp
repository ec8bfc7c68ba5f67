#include <pybind11/stl.h>

#include <memory>
#include <string_view>

#include "bindings/binding.hpp"
#include "lexicon/meteor_words.hpp"
#include "lexicon/paraphrase_reader.hpp"
#include "lexicon/wordnet.hpp"

namespace fastnlg {
namespace {

void bind_lexicons(py::module_& module) {
  const py::call_guard<WithoutGil> unlocked;

  py::class_<WordNet, Model, std::shared_ptr<WordNet>>(module, "WordNet")
      .def(py::init([](const WordNet::Files& data, const WordNet::Files& exceptions) {
        const WithoutGil reading;
        return std::make_shared<WordNet>(data, exceptions);
      }))
      .def("synonymous", &WordNet::synonymous);

  py::class_<MeteorWords, Model, std::shared_ptr<MeteorWords>>(module, "MeteorWords")
      .def(py::init<std::string_view, std::string_view, std::string_view>());

  py::class_<ParaphraseTable, Model, std::shared_ptr<ParaphraseTable>>(module, "ParaphraseTable")
      .def("__len__", &ParaphraseTable::size);

  py::class_<ParaphraseReader>(module, "ParaphraseReader")
      .def(py::init())
      .def("feed", &ParaphraseReader::feed, unlocked)
      .def("finish", &ParaphraseReader::finish, unlocked);
}

const RegisterBinding kBinding(bind_lexicons);

}  // namespace
}  // namespace fastnlg
