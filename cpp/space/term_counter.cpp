#include "space/term_counter.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/cancellation.hpp"

namespace fastnlg {

void TermCounter::add(const Tokenizer& tokenizer, const Texts& texts) {
  const PreparedTexts prepared(tokenizer, texts);
  TokenBuffer buffer;
  for (size_t index = 0; index < prepared.size(); ++index) {
    if (index % 256 == 0) poll_cancellation();
    buffer.clear();
    tokenizer.tokenize(prepared[index], buffer);
    add(buffer[0]);
  }
}

void TermCounter::add(const Sentence& sentence) {
  const size_t start = matrix_.terms.size();
  for (size_t at = 0; at < sentence.size(); ++at) {
    const uint32_t term = matrix_.vocabulary.add(sentence.word(at), sentence.key(at));
    Seen& seen = term < seen_.size() ? seen_[term] : seen_.emplace_back();
    if (seen.end <= start) {
      matrix_.terms.push_back(term);
      matrix_.counts.push_back(0);
      seen = {seen.sentences + 1, matrix_.terms.size()};
    }
    ++matrix_.counts[seen.end - 1];
  }
  matrix_.starts.push_back(static_cast<int64_t>(matrix_.terms.size()));
}

TermCounts TermCounter::finish() {
  TermCounts matrix = std::exchange(matrix_, {});
  const std::vector<Seen> seen = std::exchange(seen_, {});
  const Vocabulary words = std::exchange(matrix.vocabulary, {});

  std::vector<uint32_t> order(words.size()), rank(words.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](uint32_t a, uint32_t b) { return seen[a].sentences > seen[b].sentences; });
  for (const uint32_t term : order) rank[term] = matrix.vocabulary.add(words.word(term));
  for (uint32_t& term : matrix.terms) term = rank[term];
  return matrix;
}

}  // namespace fastnlg
