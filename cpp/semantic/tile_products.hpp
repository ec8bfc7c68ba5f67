#pragma once

#include <cstddef>
#include <cstdint>

namespace fastnlg {

constexpr size_t kTileRows = 4, kTileColumns = 16;

// The dot products of kTileRows vectors with each of `width` others, which is a multiple of
// kTileColumns. They are exact, so every SIMD level gives the same integers.
//
// `rows` holds its vectors one after another. `columns` holds blocks of kTileColumns vectors, in
// which pairs of dimensions are interleaved: with vectors a to p, a block starts
//
//   a0 a1 b0 b1 ... p0 p1   a2 a3 b2 b3 ... p2 p3   a4 a5 ...
//
// so that one multiply-add of 16-bit pairs advances a product for each vector of the block.
// `products` gets kTileRows rows of `width` values.
void tile_products(const int16_t* rows, const int16_t* columns, size_t dimensions, size_t width,
                   int32_t* products);

}  // namespace fastnlg
