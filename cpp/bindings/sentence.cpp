// The short cut for one short segment of plain strings: no corpus, no threads, no allocation. It
// answers None for anything else, and for input worth a warning, and Python then takes the usual
// way, which alone words errors and warnings.

#include <algorithm>
#include <memory>
#include <vector>

#include "bindings/binding.hpp"
#include "bindings/strings.hpp"
#include "engine/plan.hpp"
#include "engine/rows.hpp"

namespace fastnlg {
namespace {

// Inputs are short, so what a thread keeps between calls stays small.
struct Kept {
  Worker worker;
  std::vector<Text> texts;
  std::vector<int64_t> row;
  std::vector<double> values;
};

class SentenceScorer {
 public:
  SentenceScorer(std::shared_ptr<Kernel> kernel, std::shared_ptr<Formula> formula, size_t output)
      : plan_({kernel}), formula_(std::move(formula)), output_(output) {
    formula_->check_fits(kernel->width(), output);
    for (const Reading& reading : plan_.readings()) {
      direct_ = direct_ && !reading.tokenizer.preparation();
      needs_references_ |= reading.references;
      needs_source_ |= reading.source;
    }
  }

  py::object score(py::handle hypothesis, py::handle references, py::handle source) const {
    // Taken out while in use, so that an exception drops it and a nested call makes its own.
    static thread_local std::unique_ptr<Kept> idle;
    std::unique_ptr<Kept>& slot = idle;
    std::unique_ptr<Kept> kept = slot ? std::move(slot) : std::make_unique<Kept>();
    py::object result = py::none();
    if (direct_ && gather(hypothesis.ptr(), references.ptr(), source.ptr(), kept->texts) &&
        fill(*kept)) {
      result = py::float_(score_row(*formula_, kept->row.data(), output_, kept->values));
    }
    slot = std::move(kept);
    return result;
  }

 private:
  // In the order hypothesis, source if needed, references.
  bool gather(PyObject* hypothesis, PyObject* references, PyObject* source,
              std::vector<Text>& texts) const {
    size_t units = 0;
    const auto add = [&](PyObject* text) {
      if (!PyUnicode_Check(text)) return false;
      units += texts.emplace_back(borrow(text)).size + 1;
      return units < kTinyWork;
    };
    texts.clear();
    if (!add(hypothesis) || (needs_source_ && !add(source))) return false;
    if (!needs_references_) return true;
    if (!PyList_CheckExact(references) && !PyTuple_CheckExact(references)) return add(references);
    PyObject** items = PySequence_Fast_ITEMS(references);
    const Py_ssize_t count = PySequence_Fast_GET_SIZE(references);
    return count > 0 && std::all_of(items, items + count, add);
  }

  bool fill(Kept& kept) const {
    const Span<const Text> texts(kept.texts);
    const SegmentTexts segment{&texts[0], texts.slice(1 + needs_source_, texts.size()),
                               needs_source_ ? &texts[1] : nullptr};
    for (size_t reading = 0; reading < plan_.readings().size(); ++reading) {
      kept.worker.read(plan_, reading, segment);
    }
    Notices notices;
    kept.worker.fill(plan_, 0, room_for(kept.row, formula_->columns().size()), notices);
    return notices.counts().empty();
  }

  Plan plan_;
  std::shared_ptr<Formula> formula_;
  size_t output_;
  bool direct_ = true;
  bool needs_references_ = false;
  bool needs_source_ = false;
};

const RegisterBinding kBinding([](py::module_& module) {
  py::class_<SentenceScorer>(module, "SentenceScorer")
      .def(py::init<std::shared_ptr<Kernel>, std::shared_ptr<Formula>, size_t>())
      .def("score", &SentenceScorer::score);
});

}  // namespace
}  // namespace fastnlg
