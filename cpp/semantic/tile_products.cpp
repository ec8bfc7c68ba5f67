#include "semantic/tile_products.hpp"

#include <algorithm>

#include "runtime/bits.hpp"
#include "runtime/simd.hpp"

#ifdef FASTNLG_AVX2
#include <immintrin.h>
#endif

namespace fastnlg {
namespace {

// Each of these takes one block of columns.

void tile_scalar(const int16_t* rows, const int16_t* block, size_t dimensions, size_t width,
                 int32_t* products) {
  for (size_t row = 0; row < kTileRows; ++row, rows += dimensions) {
    int32_t sums[kTileColumns] = {};
    for (size_t at = 0; at < dimensions; at += 2) {
      const int16_t* pairs = block + at * kTileColumns;
      for (size_t column = 0; column < kTileColumns; ++column) {
        sums[column] += rows[at] * pairs[2 * column] + rows[at + 1] * pairs[2 * column + 1];
      }
    }
    std::copy_n(sums, kTileColumns, products + row * width);
  }
}

#ifdef FASTNLG_AVX2
FASTNLG_AVX2 void tile_avx2(const int16_t* rows, const int16_t* block, size_t dimensions,
                            size_t width, int32_t* products) {
  __m256i sums[kTileRows][2] = {};
  for (size_t at = 0; at < dimensions; at += 2) {
    const auto* pairs = reinterpret_cast<const __m256i*>(block + at * kTileColumns);
    const __m256i low = _mm256_loadu_si256(pairs), high = _mm256_loadu_si256(pairs + 1);
    for (size_t row = 0; row < kTileRows; ++row) {
      const __m256i pair = _mm256_set1_epi32(load<int32_t>(rows + row * dimensions + at));
      sums[row][0] = _mm256_add_epi32(sums[row][0], _mm256_madd_epi16(pair, low));
      sums[row][1] = _mm256_add_epi32(sums[row][1], _mm256_madd_epi16(pair, high));
    }
  }
  for (size_t row = 0; row < kTileRows; ++row) {
    auto* out = reinterpret_cast<__m256i*>(products + row * width);
    _mm256_storeu_si256(out, sums[row][0]);
    _mm256_storeu_si256(out + 1, sums[row][1]);
  }
}

FASTNLG_AVX512 void tile_avx512(const int16_t* rows, const int16_t* block, size_t dimensions,
                                size_t width, int32_t* products) {
  __m512i sums[kTileRows] = {};
  for (size_t at = 0; at < dimensions; at += 2) {
    const __m512i pairs = _mm512_loadu_si512(block + at * kTileColumns);
    for (size_t row = 0; row < kTileRows; ++row) {
      const __m512i pair = _mm512_set1_epi32(load<int32_t>(rows + row * dimensions + at));
      sums[row] = _mm512_add_epi32(sums[row], _mm512_madd_epi16(pair, pairs));
    }
  }
  for (size_t row = 0; row < kTileRows; ++row) {
    _mm512_storeu_si512(products + row * width, sums[row]);
  }
}
#endif

}  // namespace

void tile_products(const int16_t* rows, const int16_t* columns, size_t dimensions, size_t width,
                   int32_t* products) {
  auto tile = tile_scalar;
#ifdef FASTNLG_AVX2
  if (has_avx2()) tile = has_avx512() ? tile_avx512 : tile_avx2;
#endif
  for (size_t first = 0; first < width; first += kTileColumns) {
    tile(rows, columns + first * dimensions, dimensions, width, products + first);
  }
}

}  // namespace fastnlg
