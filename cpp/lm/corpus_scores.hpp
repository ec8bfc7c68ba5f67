#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lm/ngram_table.hpp"
#include "text/text.hpp"
#include "text/tokenizer.hpp"

namespace fastnlg {

// A value for each sentence of a column.
struct CorpusScores {
  std::vector<double> log10_probs;
  std::vector<int64_t> tokens;  // Its words and </s>.
  std::vector<int64_t> unknown;
  std::vector<float> token_log10_probs;  // If asked for: those of all sentences, back to back.
  size_t with_byte_order_mark = 0;
};

CorpusScores score_corpus(const NgramTable& table, const Tokenizer& tokenizer, const Texts& texts,
                          bool per_token, size_t threads);

}  // namespace fastnlg
