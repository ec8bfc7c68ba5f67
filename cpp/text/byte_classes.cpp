#include "text/byte_classes.hpp"

#include "runtime/simd.hpp"

#ifdef FASTNLG_AVX2
#include <immintrin.h>
#endif

namespace fastnlg {
namespace {

BlockMasks classify_block(const char* bytes, const std::array<ByteClass, 256>& classes) {
  BlockMasks masks{};
  for (size_t at = 0; at < kBlockSize; at += 8) {
    uint64_t eight = 0;
    for (size_t index = 0; index < 8; ++index) {
      eight |= static_cast<uint64_t>(classes[static_cast<uint8_t>(bytes[at + index])]) << 8 * index;
    }
    // The product gathers the lowest bit of each byte in the top byte.
    const auto gather = [&](uint64_t bits) {
      return (bits & 0x0101010101010101) * 0x0102040810204080 >> 56 << at;
    };
    masks.space |= gather(eight);
    masks.single |= gather(eight >> 1);
    masks.inspect |= gather(eight >> 2);
  }
  return masks;
}

#ifdef FASTNLG_AVX2

FASTNLG_AVX2 inline __m256i broadcast(const ByteClasses::NibbleSet& set) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(set.data())));
}

FASTNLG_AVX2 inline uint64_t members(__m256i entries, __m256i bits) {
  return static_cast<uint32_t>(
      _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_and_si256(entries, bits), bits)));
}

// A shuffle looks up 32 low nibbles at once, and gives 0 for a byte whose top bit is set.
FASTNLG_AVX2 void classify_avx2(const char* bytes, size_t blocks,
                                const ByteClasses::NibbleSets& sets, BlockMasks* masks) {
  const __m256i space = broadcast(sets.space), single = broadcast(sets.single);
  const __m256i ascii = broadcast(sets.inspect_ascii), high = broadcast(sets.inspect_high);
  const __m256i powers = _mm256_set1_epi64x(static_cast<long long>(0x8040201008040201));

  for (size_t block = 0; block < blocks; ++block) {
    BlockMasks found{};
    for (size_t at = 0; at < kBlockSize; at += 32) {
      const __m256i chunk =
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + block * kBlockSize + at));
      const __m256i flipped = _mm256_xor_si256(chunk, _mm256_set1_epi8(-128));
      const __m256i bits = _mm256_shuffle_epi8(
          powers, _mm256_and_si256(_mm256_srli_epi16(chunk, 4), _mm256_set1_epi8(0x0F)));
      const __m256i inspect =
          _mm256_or_si256(_mm256_shuffle_epi8(ascii, chunk), _mm256_shuffle_epi8(high, flipped));
      found.space |= members(_mm256_shuffle_epi8(space, chunk), bits) << at;
      found.single |= members(_mm256_shuffle_epi8(single, chunk), bits) << at;
      found.inspect |= members(inspect, bits) << at;
    }
    masks[block] = found;
  }
}

#endif

}  // namespace

void ByteClasses::set(unsigned byte, ByteClass value) {
  classes_[byte] = value;
  if (value == ByteClass::word) return;
  NibbleSet& set = value == ByteClass::space    ? sets_.space
                   : value == ByteClass::single ? sets_.single
                   : byte < 0x80                ? sets_.inspect_ascii
                                                : sets_.inspect_high;
  set[byte % 16] |= static_cast<uint8_t>(1 << (byte >> 4) % 8);
}

void ByteClasses::classify(const char* bytes, size_t blocks, BlockMasks* masks) const {
#ifdef FASTNLG_AVX2
  if (simd_level() == SimdLevel::avx2) return classify_avx2(bytes, blocks, sets_, masks);
#endif
  for (size_t block = 0; block < blocks; ++block) {
    masks[block] = classify_block(bytes + block * kBlockSize, classes_);
  }
}

}  // namespace fastnlg
