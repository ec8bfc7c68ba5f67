#pragma once

#include <cstdint>
#include <vector>

#include "lm/ngram_index.hpp"
#include "lm/ngrams.hpp"
#include "text/tokenizer.hpp"

namespace fastnlg {

// Every n-gram of a corpus, numbered by first occurrence. A unigram has a count and nothing else.
struct NgramCounts {
  struct Level {
    LargeVector<NgramKey> keys;
    LargeVector<uint32_t> contexts;  // The number of the n-gram without its last word.
    LargeVector<uint32_t> counts;
  };

  Vocabulary vocabulary = marker_vocabulary();
  std::vector<Level> levels;
};

// Counts a corpus chunk by chunk, in memory that grows with the distinct n-grams alone.
class NgramCounter {
 public:
  explicit NgramCounter(size_t order);

  // Any <s> and </s> in the text are skipped, as by lmplz --skip_symbols.
  void add(const Tokenizer& tokenizer, const Texts& texts);

  NgramCounts finish() &&;

 private:
  void add_sentence(const Sentence& sentence);
  void count_pending();

  NgramCounts counted_;
  std::vector<NgramIndex> indexes_;  // Like the levels; that of the unigrams is unused.
  std::vector<uint32_t> pending_;    // Whole sentences, with their markers.
  size_t word_count_ = 0;
  size_t sentence_count_ = 0;
};

}  // namespace fastnlg
