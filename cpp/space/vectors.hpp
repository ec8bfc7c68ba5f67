#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/span.hpp"

namespace fastnlg {

// These fix the order of every float32 operation, so all SIMD levels give the same bits.

// A row-major matrix. Each row has `width` values.
struct DenseRows {
  const float* values;
  size_t width;

  const float* operator[](size_t row) const { return values + row * width; }
};

// Writes the sum of weights[i] * matrix[rows[i]].
void weighted_sum(DenseRows matrix, Span<const uint32_t> rows, const float* weights, float* sum);

// The length of the vectors that `cosine` takes is a multiple of this: one cache line.
constexpr size_t kLanes = 16;

// A row's length once it is padded with zeros to whole cache lines.
constexpr size_t padded_width(size_t dimensions) {
  return (dimensions + kLanes - 1) / kLanes * kLanes;
}

// Within [-1, 1]; exactly 1 for equal vectors, and 0 if either is zero.
double cosine(const float* first, const float* second, size_t length);

double dot_product(const float* first, const float* second, size_t length);

// Writes, per dimension, the value of largest size among the rows: the negative one on a tie, and 0
// if there are no rows. The matrix's width is a multiple of kLanes.
void extrema(DenseRows matrix, Span<const uint32_t> rows, float* out);

// `block` holds kLanes vectors side by side: their first values, then their second, and so on.
// Writes, for each of the rows in turn, its kLanes dot products with them.
void block_products(const float* block, size_t dimensions, DenseRows matrix,
                    Span<const uint32_t> rows, float* products);

}  // namespace fastnlg
