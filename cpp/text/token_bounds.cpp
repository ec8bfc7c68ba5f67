#include "text/token_bounds.hpp"

#include "runtime/bits.hpp"
#include "runtime/simd.hpp"

#ifdef FASTNLG_AVX2
#include <immintrin.h>
#endif

namespace fastnlg {
namespace {

size_t list_bounds_scalar(Span<const BlockBounds> blocks, uint32_t first, uint32_t* positions) {
  size_t count = 0;
  for (const auto [begins, ends] : blocks) {
    for (uint64_t rest = begins | ends; rest; rest &= rest - 1) {
      const unsigned bit = lowest_bit(rest);
      positions[count] = positions[count + 1] = first + bit;
      count += 1 + ((begins & ends) >> bit & 1);
    }
    first += kWordBits;
  }
  return count;
}

#ifdef FASTNLG_AVX2

// By the bounds of four bytes, begins in the low nibble and ends in the high: their positions.
struct BoundLists {
  constexpr BoundLists() {
    for (unsigned nibbles = 0; nibbles < 256; ++nibbles) {
      for (uint8_t at = 0; at < 4; ++at) {
        if (nibbles >> at & 0x10) positions[nibbles][counts[nibbles]++] = at;
        if (nibbles >> at & 0x01) positions[nibbles][counts[nibbles]++] = at;
      }
    }
  }

  uint8_t positions[256][8] = {};
  uint8_t counts[256] = {};
};

constexpr BoundLists kLists;

// Always writes eight positions and keeps the real ones: a loop over the bits would be mispredicted
// in every block.
FASTNLG_AVX2 inline uint32_t* list_four(uint8_t nibbles, __m256i& first, uint32_t* out) {
  const __m256i positions = _mm256_cvtepu8_epi32(
      _mm_loadl_epi64(reinterpret_cast<const __m128i*>(kLists.positions[nibbles])));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_add_epi32(positions, first));
  first = _mm256_add_epi32(first, _mm256_set1_epi32(4));
  return out + kLists.counts[nibbles];
}

FASTNLG_AVX2 size_t list_bounds_avx2(Span<const BlockBounds> blocks, uint32_t first,
                                     uint32_t* positions) {
  constexpr uint64_t kLow = 0x0F0F0F0F0F0F0F0F;
  __m256i offset = _mm256_set1_epi32(static_cast<int>(first));
  uint32_t* out = positions;
  for (const auto [begins, ends] : blocks) {
    uint64_t even = (begins & kLow) | (ends & kLow) << 4;
    uint64_t odd = (begins >> 4 & kLow) | (ends & ~kLow);
    for (int byte = 0; byte < 8; ++byte, even >>= 8, odd >>= 8) {
      out = list_four(static_cast<uint8_t>(even), offset, out);
      out = list_four(static_cast<uint8_t>(odd), offset, out);
    }
  }
  return static_cast<size_t>(out - positions);
}

#endif

}  // namespace

size_t list_bounds(Span<const BlockBounds> blocks, uint32_t first, uint32_t* positions) {
#ifdef FASTNLG_AVX2
  if (simd_level() == SimdLevel::avx2) return list_bounds_avx2(blocks, first, positions);
#endif
  return list_bounds_scalar(blocks, first, positions);
}

}  // namespace fastnlg
