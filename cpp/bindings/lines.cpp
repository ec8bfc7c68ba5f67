#include "text/lines.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "bindings/binding.hpp"
#include "engine/corpus.hpp"

namespace fastnlg {
namespace {

using Column = std::shared_ptr<Texts>;

std::pair<Column, bool> split(const py::bytes& block) {
  auto lines = std::make_shared<Texts>();
  lines->keep_alive({block.inc_ref().ptr(), [](PyObject* owner) {
                       const WithGil gil;
                       Py_DECREF(owner);
                     }});
  const std::string_view bytes = block;
  const WithoutGil unlocked(bytes.size());
  return {lines, split_lines(bytes, *lines)};
}

std::tuple<size_t, bool, bool> scan(const py::bytes& block, char separator, bool quotes,
                                    std::string_view first_name) {
  const std::string_view bytes = block;
  const WithoutGil unlocked(bytes.size());
  const RecordScan found = scan_records(bytes, separator, quotes, first_name);
  return {found.end, found.regular, found.has_breaks};
}

Column slice(const Column& texts, size_t begin, size_t end) {
  auto part = std::make_shared<Texts>();
  part->keep_alive(texts);
  for (end = std::min(end, texts->size()); begin < end; ++begin) part->borrow((*texts)[begin]);
  return part;
}

// Each of `streams` holds one reference for every segment.
Corpus aligned_corpus(Column hypotheses, const std::vector<Column>& streams, Column sources) {
  Corpus corpus;
  corpus.hypotheses = std::move(hypotheses);
  const auto unequal = [&](const Column& texts) { return texts->size() != corpus.size(); };
  if (std::any_of(streams.begin(), streams.end(), unequal) || (sources && unequal(sources))) {
    throw py::value_error("the columns of a corpus must be equally long");
  }
  if (sources) corpus.sources = std::move(sources);
  if (streams.size() == 1) corpus.references = streams[0];
  if (streams.size() <= 1) return corpus;

  corpus.references->keep_alive(std::make_shared<std::vector<Column>>(streams));
  corpus.reference_starts.push_back(0);
  for (size_t segment = 0; segment < corpus.size(); ++segment) {
    for (const Column& stream : streams) corpus.references->borrow((*stream)[segment]);
    corpus.reference_starts.push_back(corpus.references->size());
  }
  return corpus;
}

const RegisterBinding kBinding([](py::module_& module) {
  module.def("split_lines", &split);
  module.def("scan_records", &scan);
  module.def("slice_texts", &slice);
  module.def("aligned_corpus", &aligned_corpus);
});

}  // namespace
}  // namespace fastnlg
