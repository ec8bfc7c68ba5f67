// Semantic match: the F1 of tokens that are matched through a table of embeddings, mixed with chrF.
// A row is the score, precision, recall and chrF, in fixed point.

#include "metrics/semantic.hpp"

#include <algorithm>
#include <tuple>

#include "engine/formula.hpp"
#include "metrics/chrf.hpp"
#include "semantic/token_matcher.hpp"

namespace fastnlg {
namespace {

class SemanticKernel : public Kernel {
 public:
  explicit SemanticKernel(const Options& options)
      : Kernel(4, SemanticScore::readings(options)), score_(options) {}

  void fill(const Task& task, int64_t* row) const override {
    const auto [score, precision, recall, chrf] = score_.parts(task);
    for (const double value : {score, precision, recall, chrf}) *row++ = to_fixed(value);
  }

 private:
  SemanticScore score_;
};

const RegisterKernel<SemanticKernel> kKernel("semantic");

}  // namespace

SemanticScore::SemanticScore(const Options& options)
    : table_(options.model<SemanticTable>("semantic_table")) {}

// A subword tokeniser needs only the text, which the reading of characters has.
std::vector<Reading> SemanticScore::readings(const Options& options) {
  std::vector<Reading> readings{ngram_reading(options.tokenizer("characters"), kChrfOrder)};
  if (options.model<SemanticTable>("semantic_table")->reads_words()) {
    readings.push_back({options.tokenizer(), /*references=*/true, /*source=*/false, /*ids=*/false});
  }
  return readings;
}

SemanticScore::Parts SemanticScore::parts(const Task& task) const {
  const Segment& segment = task.segment(table_->reads_words());
  TokenMatcher& matcher = task.scratch.get<TokenMatcher>();
  matcher.set_hypothesis(*table_, segment.hypothesis);

  Parts best{-1, 0, 0, 0};
  size_t tokens = 0, known = 0, letters = 0;
  for (size_t index = 0; index < segment.references.size(); ++index) {
    matcher.match(segment.references[index]);
    const double precision = matcher.hypothesis().mean_credit;
    const double recall = matcher.reference().mean_credit;
    const double chrf = default_chrf(task.segment(), index);
    const double score = (4 * ratio(2 * precision * recall, precision + recall) + chrf) / 5;
    // The parts break ties, so that the order of the references does not matter.
    if (std::tie(score, precision, recall) > std::tie(best.score, best.precision, best.recall)) {
      best = {score, precision, recall, chrf};
    }
    tokens += matcher.reference().ids.size();
    known += matcher.reference().with_vectors();
    for (const uint32_t id : matcher.reference().ids) letters += table_->is_foreign_letter(id);
  }
  if (2 * known < tokens) task.notices.add("outside_table");
  if (2 * letters > tokens) task.notices.add("spelled_out");
  return best;
}

}  // namespace fastnlg
