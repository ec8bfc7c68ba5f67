#pragma once

#include <cstdint>
#include <vector>

#include "runtime/span.hpp"
#include "text/sentence.hpp"

namespace fastnlg {

// clipped_matches of every hypothesis with every single reference, reading each text only once.
// All texts must come from one TokenBuffer.
class AllPairsClipping {
 public:
  // Whether it is faster than clipping pair by pair, and its tables stay small.
  static bool pays(Span<const Sentence> hypotheses, Span<const Sentence> references, size_t orders);

  void run(Span<const Sentence> hypotheses, Span<const Sentence> references, size_t orders);

  void get(size_t hypothesis, size_t reference, Span<int64_t> matches) const {
    const uint32_t* counts = &counts_[hypothesis * orders_ * stride_ + reference];
    for (size_t n = 0; n < orders_; ++n) matches[n] = counts[n * stride_];
  }

 private:
  struct Ngram {
    uint64_t key;
    uint32_t text;  // The last one seen to hold it,
    uint32_t last;  // and the feature of its latest occurrence there.
  };

  void name_features(size_t n);
  void count_shared(size_t hypotheses, size_t n);
  Span<const uint32_t> features_of(size_t text, size_t n) const;

  std::vector<Ids> texts_;  // The hypotheses, then the references.
  std::vector<uint32_t> starts_;

  // By position in all the texts together.
  std::vector<uint32_t> names_, features_, successors_;
  std::vector<Ngram> ngrams_;
  std::vector<uint64_t> holders_;

  std::vector<uint32_t> slots_;
  std::vector<uint32_t> counts_;  // By hypothesis, order and reference.
  size_t orders_ = 0, stride_ = 0;
};

}  // namespace fastnlg
