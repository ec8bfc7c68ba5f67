// Back-off scoring, one order at a time over all positions of a batch.
//
// After order n, a position holds the probability of its longest match so far, plus the back-offs
// of the contexts that it failed to extend. Those are added shortest first and in float, as KenLM
// adds them, so a word's score equals KenLM's bit for bit.
#include "lm/sentence_batch.hpp"

#include <cmath>
#include <stdexcept>

#include "runtime/cancellation.hpp"

namespace fastnlg {

void SentenceBatch::start(const NgramTable& table) {
  table_ = &table;
  markers_ = table.markers();
  starts_.resize(1);
}

void SentenceBatch::add(const Sentence& sentence) {
  const size_t first = positions();
  starts_.push_back(first + sentence.size() + kExtraPositions);
  uint32_t* words = room_for(words_, positions()) + first;
  words[0] = markers_.begin;
  table_->find_words(sentence, words + 1);
  words[sentence.size() + 1] = markers_.end;
}

void SentenceBatch::run() {
  constexpr size_t kLongRun = 1 << 14;
  room_for(log10_probs_, positions());
  Lookup* lookups = room_for(lookups_, positions());
  size_t count = 0;
  for (size_t sentence = 0; sentence < size(); ++sentence) {
    for (size_t at = starts_[sentence]; at + 1 < starts_[sentence + 1]; ++at) {
      lookups[count++] = {0, words_[at], static_cast<uint32_t>(at), {}};
    }
  }
  for (size_t n = 1, order = table_->order(); count > 0; ++n) {
    if (count > kLongRun) poll_cancellation();
    table_->find(n, {lookups, count});
    count = keep_matches(count);
    count = n < order ? extend_matches(n, count) : 0;
  }
}

// Whether an n-gram is there cannot be predicted, so these two loops do not branch on it.
size_t SentenceBatch::keep_matches(size_t count) {
  Lookup* lookups = lookups_.data();
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    const Lookup lookup = lookups[i];
    lookups[kept] = lookup;
    kept += lookup.node != Lookup::kMissing;
  }
  for (size_t i = 0; i < kept; ++i)
    log10_probs_[lookups[i].position] = lookups[i].weights.log10_prob;
  return kept;
}

// Each match is the context of the next position, which pays its back-off unless a longer match
// overwrites the sum. An (n+1)-gram is sought only where both its context and its suffix matched.
size_t SentenceBatch::extend_matches(size_t n, size_t count) {
  Lookup* lookups = lookups_.data();
  size_t kept = 0;
  uint32_t after_previous = UINT32_MAX;
  for (size_t i = 0; i < count; ++i) {
    const Lookup match = lookups[i];
    log10_probs_[match.position + 1] += match.weights.backoff;
    const bool has_context = match.position == after_previous;
    lookups[kept] = {match.node, words_[match.position + 1 - n - has_context], match.position, {}};
    kept += has_context;
    after_previous = match.position + 1;
  }
  return kept;
}

SentenceScore SentenceBatch::total(size_t sentence) const {
  SentenceScore score;
  for (const float log10_prob : log10_probs(sentence)) score.log10_prob += log10_prob;
  if (!std::isfinite(score.log10_prob)) {
    throw std::invalid_argument("the language model is damaged: a weight is not a finite number");
  }
  const Span<const uint32_t> words = predicted(words_, sentence);
  for (const uint32_t word : words.slice(0, words.size() - 1)) {
    score.unknown += word == kUnknownWord;
    score.markers |= (word == markers_.begin) | (word == markers_.end);
  }
  return score;
}

SentenceScore NgramTable::score(const Sentence& sentence, Scratch& scratch) const {
  SentenceBatch& batch = scratch.get<SentenceBatch>();
  batch.start(*this);
  batch.add(sentence);
  batch.run();
  return batch.total(0);
}

}  // namespace fastnlg
