// Clipping as matching: the k-th occurrence of an n-gram in the hypothesis is a hit if some
// reference holds that n-gram at least k times.

#include "match/clipping.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "match/match_masks.hpp"
#include "match/wide_clipping.hpp"
#include "runtime/bits.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/simd.hpp"

#ifdef FASTNLG_AVX2
#include <immintrin.h>
#endif

namespace fastnlg {
namespace {

// For sentences of up to 64 tokens, where no n-gram is ever stored.
//
// ends[n] holds the hypothesis positions at which the reference's latest (n + 1)-gram also ends.
// Each n-gram of a reference claims the first such position that this reference has not claimed
// yet, so a reference that has it k times claims its first k occurrences. A position is a hit if
// any reference claims it.
template <size_t kOrders>  // Fixed for the common orders, so that the masks stay in registers.
void clip_with_masks(Ids hypothesis, Span<const Sentence> references, size_t id_limit,
                     Span<int64_t> matches, Scratch& scratch) {
  const size_t orders = kOrders == kMaxOrder ? matches.size() : kOrders;
  const MatchMasks masks(hypothesis, id_limit, scratch);
  std::array<uint64_t, kOrders> hits{};

  for (const Sentence& reference : references) {
    std::array<uint64_t, kOrders> ends{}, claimed{};
    for (const uint32_t id : reference.ids) {
      const uint64_t mask = masks[id];
      for (size_t n = orders; n-- > 0;) {
        ends[n] = n == 0 ? mask : mask & ends[n - 1] << 1;
        const uint64_t open = ends[n] & ~claimed[n];
        claimed[n] |= open & (0 - open);
      }
    }
    for (size_t n = 0; n < orders; ++n) hits[n] |= claimed[n];
  }
  for (size_t n = 0; n < orders; ++n) matches[n] = count_bits(hits[n]);
}

#ifdef FASTNLG_AVX2

// The same for up to four orders, one in each lane. `earlier[k]` holds, for the orders above k + 1,
// what the last tokens allow; the other lanes are all ones.
FASTNLG_AVX2 void clip_with_lanes(Ids hypothesis, Span<const Sentence> references, size_t id_limit,
                                  Span<int64_t> matches, Scratch& scratch) {
  const MatchMasks masks(hypothesis, id_limit, scratch);
  const __m256i zero = _mm256_setzero_si256(), ones = _mm256_set1_epi8(-1);
  const __m256i start[3] = {_mm256_setr_epi64x(-1, 0, 0, 0), _mm256_setr_epi64x(-1, -1, 0, 0),
                            _mm256_setr_epi64x(-1, -1, -1, 0)};
  __m256i missed = ones;
  for (const Sentence& reference : references) {
    __m256i unclaimed = ones, earlier[3] = {start[0], start[1], start[2]};
    for (const uint32_t id : reference.ids) {
      const __m256i mask = _mm256_set1_epi64x(static_cast<long long>(masks[id]));
      const __m256i open = mask & earlier[0] & unclaimed;
      unclaimed ^= open & _mm256_sub_epi64(zero, open);
      earlier[0] = _mm256_slli_epi64(mask & earlier[1], 1) | start[0];
      earlier[1] = _mm256_slli_epi64(mask & earlier[2], 1) | start[1];
      earlier[2] = _mm256_slli_epi64(mask, 1) | start[2];
    }
    missed &= unclaimed;
  }
  for (size_t n = 0; n < matches.size(); ++n) {
    matches[n] = _mm_popcnt_u64(~static_cast<uint64_t>(missed[n]));
  }
}

#endif

// For longer hypotheses. An n-gram is named by the hypothesis position of its first occurrence, and
// is looked up by the name of its prefix and its last token, so equality stays exact.
class ClipByName {
 public:
  void run(Ids hypothesis, Span<const Sentence> references, Span<int64_t> matches) {
    size_t tokens = hypothesis.size();
    for (const Sentence& reference : references) tokens += reference.size();
    names_.assign(tokens, 0);

    for (size_t n = 0; n < matches.size(); ++n) {
      if (n > 0 && matches[n - 1] == 0) {
        matches[n] = 0;
        continue;
      }
      if (tokens > 10000) poll_cancellation();
      name_hypothesis(hypothesis, n);
      uint32_t* names = names_.data() + hypothesis.size();
      matches[n] = 0;
      for (uint32_t index = 0; index < references.size(); ++index) {
        matches[n] += count_new_hits(references[index].ids, index, n, names);
        names += references[index].size();
      }
    }
  }

 private:
  static constexpr uint32_t kUnmatched = UINT32_MAX;

  struct Ngram {
    uint64_t key;
    uint32_t in_hypothesis;
    uint32_t hits;
    uint32_t reference;  // The one that `in_reference` counts for.
    uint32_t in_reference;
  };

  uint32_t& slot_of(uint64_t key) {
    for (size_t at = hash_to_bits(key, bits_);; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at] == kUnmatched || ngrams_[slots_[at]].key == key) return slots_[at];
    }
  }

  void name_hypothesis(Ids ids, size_t n) {
    // A quarter full at most, unless that would take much memory.
    bits_ = ceil_log2(std::min(4 * ids.size(), ids.size() * 3 / 2 + (1 << 20)));
    slots_.assign(size_t{1} << bits_, kUnmatched);
    room_for(ngrams_, ids.size());
    for (uint32_t at = 0; at + n < ids.size(); ++at) {
      const uint64_t key = uint64_t{names_[at]} << 32 | ids[at + n];
      ngrams_[at] = {key, 0, 0, 0, 0};
      uint32_t& slot = slot_of(key);
      names_[at] = slot = std::min(slot, at);
      ++ngrams_[slot].in_hypothesis;
    }
  }

  int64_t count_new_hits(Ids ids, uint32_t reference, size_t n, uint32_t* names) {
    int64_t hits = 0;
    for (size_t at = 0; at + n < ids.size(); ++at) {
      if (names[at] == kUnmatched) continue;
      names[at] = slot_of(uint64_t{names[at]} << 32 | ids[at + n]);
      if (names[at] == kUnmatched) continue;
      Ngram& ngram = ngrams_[names[at]];
      ngram.in_reference = ngram.reference == reference ? ngram.in_reference + 1 : 1;
      ngram.reference = reference;
      const bool hit = ngram.in_reference > ngram.hits && ngram.hits < ngram.in_hypothesis;
      ngram.hits += hit;
      hits += hit;
    }
    return hits;
  }

  std::vector<uint32_t> names_;  // Per position of every text, for the order at hand.
  std::vector<Ngram> ngrams_;
  std::vector<uint32_t> slots_;
  unsigned bits_ = 1;
};

}  // namespace

void clipped_matches(const Sentence& hypothesis, Span<const Sentence> references, size_t id_limit,
                     Span<int64_t> matches, Scratch& scratch) {
  if (hypothesis.size() > kWordBits) {
    if (clip_with_wide_masks(hypothesis.ids, references, id_limit, matches, scratch)) return;
    return scratch.get<ClipByName>().run(hypothesis.ids, references, matches);
  }
#ifdef FASTNLG_AVX2
  if ((matches.size() == 3 || matches.size() == 4) && has_avx2()) {
    return clip_with_lanes(hypothesis.ids, references, id_limit, matches, scratch);
  }
#endif
  constexpr std::array kByOrders = {
      clip_with_masks<kMaxOrder>, clip_with_masks<1>, clip_with_masks<2>, clip_with_masks<3>,
      clip_with_masks<4>,         clip_with_masks<5>, clip_with_masks<6>};
  kByOrders[matches.size() < kByOrders.size() ? matches.size() : 0](hypothesis.ids, references,
                                                                    id_limit, matches, scratch);
}

}  // namespace fastnlg
