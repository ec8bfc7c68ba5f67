// Call "the k-th occurrence of this n-gram" a feature. Two texts share min(count, count) features
// of each n-gram, so their clipped matches are the size of the intersection of two sets.
//
// An n-gram or a feature is named by the position at which it first occurs, so equality stays
// exact. A feature then gets a bit for each of 64 references that holds it, and a hypothesis adds
// up the bits of its features for all 64 at once.

#include "match/all_pairs_clipping.hpp"

#include <algorithm>

#include "match/clipping.hpp"
#include "runtime/bits.hpp"
#include "runtime/cancellation.hpp"

namespace fastnlg {
namespace {

constexpr uint32_t kNone = UINT32_MAX;
constexpr size_t kMaxTokens = size_t{1} << 21;

// Adds to counts[i] the number of features whose holders have bit i. Byte j of sums[k] counts bit
// 8 j + k, and is emptied before it can overflow.
void add_bits(Span<const uint32_t> features, const uint64_t* holders, uint32_t* counts) {
  constexpr size_t kRun = 255;
  for (size_t first = 0; first < features.size(); first += kRun) {
    uint64_t sums[8] = {};
    for (const uint32_t feature : features.slice(first, kRun)) {
      for (unsigned k = 0; k < 8; ++k) sums[k] += holders[feature] >> k & 0x0101010101010101;
    }
    for (unsigned j = 0; j < 8; ++j) {
      for (unsigned k = 0; k < 8; ++k) counts[8 * j + k] += sums[k] >> 8 * j & 0xFF;
    }
  }
}

}  // namespace

bool AllPairsClipping::pays(Span<const Sentence> hypotheses, Span<const Sentence> references,
                            size_t orders) {
  const size_t texts = hypotheses.size() + references.size();
  if (hypotheses.size() * references.size() <= 2 * orders * texts) return false;
  size_t tokens = 0;
  for (const Sentence& text : hypotheses) tokens += text.size();
  for (const Sentence& text : references) tokens += text.size();
  return tokens <= kMaxTokens;
}

void AllPairsClipping::run(Span<const Sentence> hypotheses, Span<const Sentence> references,
                           size_t orders) {
  texts_.clear();
  starts_.assign(1, 0);
  for (const Span<const Sentence> side : {hypotheses, references}) {
    for (const Sentence& text : side) {
      texts_.push_back(text.ids);
      starts_.push_back(starts_.back() + static_cast<uint32_t>(text.size()));
    }
  }
  const size_t tokens = starts_.back();
  names_.assign(tokens, 0);
  holders_.assign(tokens, 0);
  features_.resize(tokens);
  successors_.resize(tokens);
  ngrams_.resize(tokens);

  orders_ = orders;
  stride_ = (references.size() + kWordBits - 1) / kWordBits * kWordBits;
  counts_.assign(hypotheses.size() * orders * stride_, 0);
  for (size_t n = 0; n < orders; ++n) {
    poll_cancellation();
    name_features(n);
    count_shared(hypotheses.size(), n);
  }
}

// An (n + 1)-gram is looked up by the name of its prefix and its last token.
void AllPairsClipping::name_features(size_t n) {
  const unsigned bits = ceil_log2(2 * names_.size() + 2);
  slots_.assign(size_t{1} << bits, kNone);
  for (uint32_t text = 0; text < texts_.size(); ++text) {
    const Ids ids = texts_[text];
    for (uint32_t index = 0, at = starts_[text]; index + n < ids.size(); ++index, ++at) {
      const uint64_t key = uint64_t{names_[at]} << 32 | ids[index + n];
      ngrams_[at] = {key, kNone, 0};
      size_t slot = hash_to_bits(key, bits);
      while (ngrams_[std::min(slots_[slot], at)].key != key)
        slot = (slot + 1) & (slots_.size() - 1);
      const uint32_t name = names_[at] = slots_[slot] = std::min(slots_[slot], at);

      Ngram& ngram = ngrams_[name];
      successors_[at] = kNone;
      uint32_t feature = name;
      if (ngram.text == text) {
        feature = successors_[ngram.last] = std::min(successors_[ngram.last], at);
      }
      ngram.text = text;
      features_[at] = ngram.last = feature;
    }
  }
}

void AllPairsClipping::count_shared(size_t hypotheses, size_t n) {
  for (size_t first = hypotheses; first < texts_.size(); first += kWordBits) {
    const size_t end = std::min(first + kWordBits, texts_.size());
    for (size_t text = first; text < end; ++text) {
      for (const uint32_t at : features_of(text, n)) holders_[at] |= uint64_t{1} << (text - first);
    }
    for (size_t text = 0; text < hypotheses; ++text) {
      uint32_t* counts = &counts_[(text * orders_ + n) * stride_ + first - hypotheses];
      add_bits(features_of(text, n), holders_.data(), counts);
    }
    for (size_t text = first; text < end; ++text) {
      for (const uint32_t at : features_of(text, n)) holders_[at] = 0;
    }
  }
}

Span<const uint32_t> AllPairsClipping::features_of(size_t text, size_t n) const {
  const auto count = static_cast<size_t>(ngram_count(texts_[text].size(), n + 1));
  return {features_.data() + starts_[text], count};
}

}  // namespace fastnlg
