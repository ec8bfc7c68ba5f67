#pragma once

#include <cstdint>

#include "lm/language_model.hpp"
#include "lm/ngrams.hpp"
#include "runtime/span.hpp"

namespace fastnlg {

// The search for one n-gram. It starts from the last word and grows to the left.
struct Lookup {
  static constexpr uint64_t kMissing = UINT64_MAX;

  uint64_t node;      // Names the suffix on the way in, and the n-gram or kMissing on the way out.
  uint32_t word;      // The first word.
  uint32_t position;  // The caller's own.
  Weights weights;    // Set on the way out, if the n-gram is there.
};

// What scoring needs of a model's storage. Look-ups come in batches, so that a table can overlap
// their cache misses. A table holds the suffix and the context of each of its n-grams.
class NgramTable : public LanguageModel {
 public:
  struct Markers {
    uint32_t begin;
    uint32_t end;
    bool unknown_in_ngrams;  // Whether <unk> may be part of an n-gram above order 1.
  };

  virtual Markers markers() const = 0;

  // Writes the id of each word, or kUnknownWord.
  virtual void find_words(const Sentence& sentence, uint32_t* ids) const = 0;

  // Looks up n-grams of order `n`. Unigrams have no suffix, and are never missing.
  virtual void find(size_t n, Span<Lookup> lookups) const = 0;

  SentenceScore score(const Sentence& sentence, Scratch& scratch) const final;
};

}  // namespace fastnlg
