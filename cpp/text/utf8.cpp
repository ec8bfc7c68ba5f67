#include "text/utf8.hpp"

#include <array>
#include <cstring>

#include "runtime/simd.hpp"

#ifdef FASTNLG_AVX2
#include <immintrin.h>
#endif

namespace fastnlg::utf8 {
namespace {

template <class Unit>
char* encode_units(const Unit* units, size_t count, char* out) {
  for (size_t index = 0; index < count; ++index) out = encode(units[index], out);
  return out;
}

#ifdef FASTNLG_AVX2

// For each pattern of eight characters, with a bit set for those of two bytes, the shuffle that
// packs their 16-bit lanes.
constexpr auto kPackings = [] {
  std::array<std::array<uint8_t, 16>, 256> packings{};
  for (unsigned pattern = 0; pattern < 256; ++pattern) {
    for (unsigned lane = 0, size = 0; lane < 8; ++lane) {
      packings[pattern][size++] = static_cast<uint8_t>(2 * lane);
      if (pattern >> lane & 1) packings[pattern][size++] = static_cast<uint8_t>(2 * lane + 1);
    }
  }
  return packings;
}();

FASTNLG_AVX2 inline __m256i load_16(const uint8_t* units) {
  return _mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(units)));
}

FASTNLG_AVX2 inline __m256i load_16(const uint16_t* units) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(units));
}

FASTNLG_AVX2 inline char* pack_8(__m128i lanes, unsigned pattern, char* out) {
  const auto* packing = reinterpret_cast<const __m128i*>(kPackings[pattern].data());
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out),
                   _mm_shuffle_epi8(lanes, _mm_loadu_si128(packing)));
  return out + 8 + _mm_popcnt_u32(pattern);
}

// Sixteen characters below U+0800 at a time, with no branch on which of them are ASCII.
template <class Unit>
FASTNLG_AVX2 char* encode_units_avx2(const Unit* units, size_t count, char* out) {
  if (count < 16) return encode_units(units, count, out);
  for (size_t done = 0; done < count; done += 16) {
    // The last step overlaps the one before, so that nothing is read past the end.
    const size_t first = done + 16 <= count ? done : count - 16;
    const __m256i codes = load_16(units + first);
    if (!_mm256_testz_si256(codes, _mm256_set1_epi16(static_cast<short>(0xF800)))) {
      out = encode_units(units + done, first + 16 - done, out);
      continue;
    }
    const __m256i wide = _mm256_cmpgt_epi16(codes, _mm256_set1_epi16(0x7F));
    const __m256i tails = _mm256_slli_epi16(_mm256_and_si256(codes, _mm256_set1_epi16(0x3F)), 8);
    const __m256i pairs = _mm256_or_si256(_mm256_or_si256(_mm256_srli_epi16(codes, 6), tails),
                                          _mm256_set1_epi16(static_cast<short>(0x80C0)));
    const __m256i lanes = _mm256_blendv_epi8(codes, pairs, wide);
    const auto bits = static_cast<unsigned>(_mm256_movemask_epi8(_mm256_packs_epi16(wide, wide)));
    const unsigned low = bits & 0xFF, high = bits >> 24;

    const auto overlap = static_cast<unsigned>(done - first);
    out -= overlap + _mm_popcnt_u32(_bzhi_u32(low | high << 8, overlap));
    out = pack_8(_mm256_castsi256_si128(lanes), low, out);
    out = pack_8(_mm256_extracti128_si256(lanes, 1), high, out);
  }
  return out;
}

#endif

template <class Unit>
size_t transcode_units(const Text& text, char* out) {
  const auto* units = static_cast<const Unit*>(text.data);
#ifdef FASTNLG_AVX2
  if constexpr (sizeof(Unit) <= 2) {
    if (simd_level() == SimdLevel::avx2) {
      return static_cast<size_t>(encode_units_avx2(units, text.size, out) - out);
    }
  }
#endif
  return static_cast<size_t>(encode_units(units, text.size, out) - out);
}

}  // namespace

size_t transcode(const Text& text, char* out) {
  switch (text.encoding) {
    case Text::Encoding::latin1:
      return transcode_units<uint8_t>(text, out);
    case Text::Encoding::ucs2:
      return transcode_units<uint16_t>(text, out);
    case Text::Encoding::ucs4:
      return transcode_units<uint32_t>(text, out);
    default:
      std::memcpy(out, text.data, text.size);
      return text.size;
  }
}

void append(const Text& text, std::string& out) {
  const size_t start = out.size();
  out.resize(start + size_bound(text));
  out.resize(start + transcode(text, out.data() + start));
}

}  // namespace fastnlg::utf8
