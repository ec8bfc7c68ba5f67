// Word and character error rates, and the measures of Morris et al. (2004), as jiwer.

#include <algorithm>

#include "engine/formula.hpp"
#include "engine/kernel.hpp"
#include "match/levenshtein.hpp"

namespace fastnlg {
namespace {

class ErrorCounts : public Kernel {
 public:
  explicit ErrorCounts(const Options& options)
      : Kernel(4, {table_reading(options.tokenizer(), PairTable::edits)}),
        first_on_ties_(options.flag("first_on_ties")) {}

  void fill(const Task& task, int64_t* row) const override {
    const Segment& segment = task.segment();
    if (segment.from_table >= 0) {  // Only the rate is wanted, which these counts give too.
      row[kHit] = static_cast<int64_t>(segment.references[0].size());
      row[kSubstitution] = row[kDeletion] = 0;
      row[kInsertion] = segment.from_table;
      return;
    }
    const ClosestReference closest = closest_reference(
        segment.hypothesis.ids, segment.references, segment.id_limit, first_on_ties_, task.scratch);
    std::copy(closest.counts.begin(), closest.counts.end(), row);
  }

 private:
  bool first_on_ties_;
};

class ErrorRate : public Formula {
 public:
  explicit ErrorRate(const Options&)
      : Formula({"hits", "substitutions", "deletions", "insertions"},
                {"substitution_rate", "deletion_rate", "insertion_rate", "mer", "wip", "wil"}) {}

  double corpus(const double* totals, double, size_t output) const override {
    const double hits = totals[kHit];
    const double errors = totals[kSubstitution] + totals[kDeletion] + totals[kInsertion];
    const double in_reference = hits + totals[kSubstitution] + totals[kDeletion];
    const double in_hypothesis = hits + totals[kSubstitution] + totals[kInsertion];
    // Against an empty reference, jiwer counts each inserted token as a whole error.
    const double size = std::max(1.0, in_reference);
    const double preserved = errors == 0 ? 1 : hits / size * ratio(hits, in_hypothesis);
    const double outputs[] = {errors / size,
                              totals[kSubstitution] / size,
                              totals[kDeletion] / size,
                              totals[kInsertion] / size,
                              ratio(errors, hits + errors),
                              preserved,
                              1 - preserved};
    return outputs[output];
  }
};

const RegisterKernel<ErrorCounts> kKernel("wer");
const RegisterFormula<ErrorRate> kFormula("wer");

}  // namespace
}  // namespace fastnlg
