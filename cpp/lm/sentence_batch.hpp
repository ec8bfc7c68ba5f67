#pragma once

#include <cstdint>
#include <vector>

#include "lm/ngram_table.hpp"

namespace fastnlg {

// Scores sentences together: add them, run, then read the results. It is made to be reused.
class SentenceBatch {
 public:
  void start(const NgramTable& table);
  void add(const Sentence& sentence);
  void run();

  size_t size() const { return starts_.size() - 1; }
  size_t positions() const { return starts_.back(); }

  // One value for each word of a sentence, and one for </s>.
  Span<const float> log10_probs(size_t sentence) const { return predicted(log10_probs_, sentence); }

  SentenceScore total(size_t sentence) const;

 private:
  // A sentence takes the positions <s>, words, </s> and a gap, which no n-gram can cross.
  static constexpr size_t kExtraPositions = 3;

  template <class T>
  Span<const T> predicted(const std::vector<T>& values, size_t sentence) const {
    return {values.data() + starts_[sentence] + 1, starts_[sentence + 1] - starts_[sentence] - 2};
  }

  size_t keep_matches(size_t count);
  size_t extend_matches(size_t n, size_t count);

  const NgramTable* table_ = nullptr;
  NgramTable::Markers markers_{};
  std::vector<size_t> starts_{0};
  std::vector<uint32_t> words_;
  std::vector<float> log10_probs_;
  std::vector<Lookup> lookups_;
};

}  // namespace fastnlg
