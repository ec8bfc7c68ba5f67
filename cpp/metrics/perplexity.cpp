// Perplexity and cross-entropy. A corpus pools its tokens: it is not a mean of sentence values.

#include <cmath>

#include "engine/formula.hpp"
#include "engine/kernel.hpp"
#include "lm/language_model.hpp"

namespace fastnlg {
namespace {

// A row: -ln p of the segment in fixed point, the tokens predicted, and the unknown ones among
// them.
enum Column : size_t { kNats, kTokens, kUnknown, kColumns };

class NgramLoss : public Kernel {
 public:
  explicit NgramLoss(const Options& options)
      : Kernel(kColumns, {{options.tokenizer(), /*references=*/false, /*source=*/false,
                           /*ids=*/false}}),
        lm_(options.model<LanguageModel>("lm")) {}

  void fill(const Task& task, int64_t* row) const override {
    const Sentence& hypothesis = task.segment().hypothesis;
    const SentenceScore score = lm_->score(hypothesis, task.scratch);
    if (score.markers) task.notices.add("sentence_markers");
    row[kNats] = to_fixed(-score.log10_prob * std::log(10.0));
    row[kTokens] = static_cast<int64_t>(hypothesis.size() + 1);
    row[kUnknown] = static_cast<int64_t>(score.unknown);
  }

 private:
  std::shared_ptr<const LanguageModel> lm_;
};

// These know nothing of n-grams: any model that fills such rows can use them.
class CrossEntropy : public Formula {
 public:
  explicit CrossEntropy(const Options& options) : CrossEntropy(options.number("base")) {}

  double corpus(const double* totals, double, size_t output) const override {
    if (output == 1) return ratio(totals[kUnknown], totals[kTokens]);
    return ratio(totals[kNats] / kFixedOne, totals[kTokens]) / nats_per_unit_;
  }

 protected:
  explicit CrossEntropy(double base)
      : Formula({"nats", "tokens", "unknown"}, {"unknown_rate"}), nats_per_unit_(std::log(base)) {}

 private:
  double nats_per_unit_;
};

class Perplexity : public CrossEntropy {
 public:
  explicit Perplexity(const Options&) : CrossEntropy(2.0) {}

  double corpus(const double* totals, double segments, size_t output) const override {
    const double value = CrossEntropy::corpus(totals, segments, output);
    return output == 0 ? std::exp2(value) : value;
  }
};

// The geometric mean of the tokens' probabilities. Positive back-off weights could lift it above 1.
class TokenProbability : public Perplexity {
 public:
  using Perplexity::Perplexity;

  double corpus(const double* totals, double segments, size_t output) const override {
    const double value = Perplexity::corpus(totals, segments, output);
    return output == 0 ? std::fmin(1.0, 1 / value) : value;
  }
};

const RegisterKernel<NgramLoss> kKernel("ngram_loss");
const RegisterFormula<CrossEntropy> kCrossEntropy("cross_entropy");
const RegisterFormula<Perplexity> kPerplexity("perplexity");
const RegisterFormula<TokenProbability> kTokenProbability("token_probability");

}  // namespace
}  // namespace fastnlg
