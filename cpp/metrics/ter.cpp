// Translation edit rate (Snover et al. 2006), as sacrebleu.

#include <algorithm>
#include <vector>

#include "engine/formula.hpp"
#include "engine/kernel.hpp"
#include "match/shifts.hpp"
#include "match/unit_aligner.hpp"
#include "match/weighted_aligner.hpp"

namespace fastnlg {
namespace {

// A row is the fewest edits to any reference, and the references' mean length in fixed point.
class TerKernel : public Kernel {
 public:
  explicit TerKernel(const Options& options) : Kernel(2, {{options.tokenizer()}}) {}

  void fill(const Task& task, int64_t* row) const override {
    const Segment& segment = task.segment();
    Buffers& buffers = task.scratch.get<Buffers>();
    int64_t fewest = INT64_MAX;
    double words = 0;
    for (const Sentence& reference : segment.references) {
      fewest = std::min(fewest, edits(segment.hypothesis.ids, reference.ids, segment, buffers));
      words += static_cast<double>(reference.size());
    }
    row[0] = fewest;
    row[1] = to_fixed(words / static_cast<double>(segment.references.size()));
  }

 private:
  struct Buffers {
    ShiftSearch search;
    UnitAligner unit;
    WeightedAligner weighted;
    std::vector<uint32_t> words;
  };

  static int64_t edits(Ids hypothesis, Ids reference, const Segment& segment, Buffers& buffers) {
    constexpr ShiftRules kRules{1, 1000, false};
    auto& [search, unit, weighted, words] = buffers;
    if (UnitAligner::suits(hypothesis.size(), reference.size())) {
      unit.start(hypothesis, reference, segment.id_limit, words);
      return search.run(unit, words, kRules).cost;
    }
    const Equivalents none;
    words.assign(hypothesis.begin(), hypothesis.end());
    weighted.beam().lay_out(words.size(), reference.size(), UnitAligner::kBeamWidth);
    weighted.start(reference, segment.id_limit, {1, 1, 1}, none);
    return search.run(weighted, words, kRules).cost;
  }
};

class Ter : public Formula {
 public:
  explicit Ter(const Options&) : Formula({"edits", "reference_length"}) {}

  double corpus(const double* totals, double, size_t) const override {
    return 100 * (totals[1] > 0 ? totals[0] / (totals[1] / kFixedOne) : totals[0] > 0);
  }
};

const RegisterKernel<TerKernel> kKernel("ter");
const RegisterFormula<Ter> kFormula("ter");

}  // namespace
}  // namespace fastnlg
