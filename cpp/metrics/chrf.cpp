// chrF (Popović 2015) and chrF++ (2017), as sacrebleu. A row has three counts per order, for the
// characters and then for the words: n-grams in the hypothesis, in the reference, and in both.

#include "metrics/chrf.hpp"

#include <algorithm>

#include "engine/formula.hpp"
#include "match/clipping.hpp"

namespace fastnlg {
namespace {

class ChrfFormula : public Formula {
 public:
  explicit ChrfFormula(const Options& options)
      : Formula(column_names(options), {"precision", "recall"}),
        orders_(columns().size() / 3),
        factor_(options.number("beta") * options.number("beta")),
        eps_smoothing_(options.flag("eps_smoothing")) {}

  double corpus(const double* totals, double, size_t output) const override {
    return evaluate(totals, output);
  }

  // The steps round as sacrebleu's do, since the last bit decides between tied references.
  template <class Count>
  double evaluate(const Count* counts, size_t output) const {
    const double missing = eps_smoothing_ ? 1e-16 : 0;
    double precisions = 0, recalls = 0, f_scores = 0, orders = 0;
    for (size_t n = 0; n < orders_; ++n, counts += 3) {
      const auto in_hypothesis = static_cast<double>(counts[0]);
      const auto in_reference = static_cast<double>(counts[1]);
      const auto matches = static_cast<double>(counts[2]);
      if (!eps_smoothing_ && (in_hypothesis == 0 || in_reference == 0)) continue;
      const double precision = in_hypothesis > 0 ? matches / in_hypothesis : missing;
      const double recall = in_reference > 0 ? matches / in_reference : missing;
      precisions += precision;
      recalls += recall;
      if (eps_smoothing_) f_scores += f_score(precision, recall, missing);
      ++orders;
    }
    if (output > 0) return 100 * ratio(output == 1 ? precisions : recalls, orders);
    if (eps_smoothing_) return 100 * f_scores / orders;
    return 100 * f_score(ratio(precisions, orders), ratio(recalls, orders), 0);
  }

 private:
  static std::vector<std::string> column_names(const Options& options) {
    std::vector<std::string> names;
    for (const std::string unit : {"char", "word"}) {
      for (size_t n = 1; n <= options.size(unit + "_order"); ++n) {
        for (const char* count : {"_in_hypothesis_", "_in_reference_", "_matches_"}) {
          names.push_back(unit + count + std::to_string(n));
        }
      }
    }
    return names;
  }

  double f_score(double precision, double recall, double undefined) const {
    const double denominator = factor_ * precision + recall;
    return denominator > 0 ? (1 + factor_) * precision * recall / denominator : undefined;
  }

  size_t orders_;
  double factor_;
  bool eps_smoothing_;
};

void count_orders(const Segment& segment, size_t index, size_t orders, int64_t* row) {
  const Sentence& reference = segment.references[index];
  const int64_t* matches = segment.matches(index);
  for (size_t n = 0; n < orders; ++n, row += 3) {
    row[1] = ngram_count(reference.size(), n + 1);
    // An order that the reference is too short for does not count against the hypothesis.
    row[0] = row[1] > 0 ? ngram_count(segment.hypothesis.size(), n + 1) : 0;
    row[2] = matches[n];
  }
}

class ChrfKernel : public Kernel {
 public:
  explicit ChrfKernel(const Options& options)
      : Kernel(3 * (options.size("char_order") + options.size("word_order")), readings_of(options)),
        formula_(options),
        char_order_(options.size("char_order")),
        word_order_(options.size("word_order")) {}

  // The row is that of the reference which scores best.
  void fill(const Task& task, int64_t* row) const override {
    count(task, 0, row);
    const size_t references = task.segment().references.size();
    double best = references > 1 ? formula_.evaluate(row, 0) : 0;
    for (size_t index = 1; index < references; ++index) {
      int64_t other[3 * 2 * kMaxOrder];
      count(task, index, other);
      if (const double score = formula_.evaluate(other, 0); score > best) {
        best = score;
        std::copy_n(other, width(), row);
      }
    }
  }

 private:
  static std::vector<Reading> readings_of(const Options& options) {
    const size_t characters = options.size("char_order"), words = options.size("word_order");
    std::vector<Reading> readings{ngram_reading(options.tokenizer("characters"), characters)};
    if (words > 0) readings.push_back(ngram_reading(options.tokenizer("words"), words));
    return readings;
  }

  void count(const Task& task, size_t reference, int64_t* row) const {
    if (char_order_ > 0) count_orders(task.segment(0), reference, char_order_, row);
    if (word_order_ > 0) {
      count_orders(task.segment(1), reference, word_order_, row + 3 * char_order_);
    }
  }

  ChrfFormula formula_;
  size_t char_order_;
  size_t word_order_;
};

const RegisterKernel<ChrfKernel> kKernel("chrf");
const RegisterFormula<ChrfFormula> kFormula("chrf");

Options default_chrf_options() {
  Options options;
  options.set("char_order", int64_t{kChrfOrder});
  options.set("word_order", int64_t{0});
  options.set("beta", 2.0);
  options.set("eps_smoothing", false);
  return options;
}

const ChrfFormula kDefaultFormula(default_chrf_options());

}  // namespace

double default_chrf(const Segment& characters, size_t reference) {
  int64_t counts[3 * kChrfOrder];
  count_orders(characters, reference, kChrfOrder, counts);
  return kDefaultFormula.evaluate(counts, 0) / 100;
}

}  // namespace fastnlg
