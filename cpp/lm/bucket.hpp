#pragma once

#include <cstddef>
#include <cstdint>

#include "lm/ngrams.hpp"
#include "runtime/bits.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace fastnlg {

// One cache line of a ProbingTable. All zeros is empty, and lanes fill from the first.
//
// A full bucket passes an n-gram on to the next and flags the lane that the n-gram's key picks, so
// most searches for a missing n-gram end in its home bucket.
class Bucket {
 public:
  static constexpr size_t kLanes = 4;

  bool used(size_t lane) const { return suffixes_[lane] != 0; }
  NgramKey key(size_t lane) const { return {suffixes_[lane] - 1, words_[lane] & ~kPassedOn}; }
  Weights weights(size_t lane) const { return weights_[lane]; }

  // The n-gram's lane, or kLanes.
  size_t find(NgramKey key) const {
#ifdef __SSE2__
    const auto equal = [](__m128i lanes, uint32_t value) {
      return _mm_cmpeq_epi32(lanes, _mm_set1_epi32(static_cast<int>(value)));
    };
    const __m128i hits =
        _mm_and_si128(equal(load<__m128i>(suffixes_), key.suffix + 1),
                      equal(_mm_slli_epi32(load<__m128i>(words_), 1), key.word << 1));
    return lowest_bit(static_cast<unsigned>(_mm_movemask_ps(_mm_castsi128_ps(hits))) | 1 << kLanes);
#else
    size_t hits = 1 << kLanes;
    for (size_t lane = 0; lane < kLanes; ++lane) hits |= size_t{this->key(lane) == key} << lane;
    return lowest_bit(hits);
#endif
  }

  bool may_have_passed_on(NgramKey key) const { return words_[flag_lane(key)] & kPassedOn; }

  // The lane that took the n-gram, or kLanes if it must go on to the next bucket.
  size_t add(NgramKey key, Weights weights) {
    size_t lane = 0;
    for (const uint32_t suffix : suffixes_) lane += suffix != 0;
    if (lane == kLanes) {
      words_[flag_lane(key)] |= kPassedOn;
    } else {
      suffixes_[lane] = key.suffix + 1;
      words_[lane] = key.word;
      weights_[lane] = weights;
    }
    return lane;
  }

 private:
  static constexpr uint32_t kPassedOn = uint32_t{1} << 31;

  static size_t flag_lane(NgramKey key) { return (key.suffix + key.word) % kLanes; }

  uint32_t suffixes_[kLanes];
  uint32_t words_[kLanes];
  Weights weights_[kLanes];
};

}  // namespace fastnlg
