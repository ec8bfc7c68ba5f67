#include "resample/digit_planes.hpp"

#include <algorithm>

#include "runtime/parallel.hpp"
#include "runtime/simd.hpp"

namespace fastnlg {
namespace {

// Removes the lowest digit, from -2^15 to 2^15 - 1.
int16_t take_digit(int64_t& value) {
  const auto digit = static_cast<int16_t>(value);
  value = (value >> 16) + (digit < 0);
  return digit;
}

size_t digit_count(int64_t value) {
  size_t count = 0;
  for (; value != 0; ++count) take_digit(value);
  return count;
}

struct Tile {
  const int16_t* digits;
  size_t planes;
  size_t length;
};

// Compilers turn the inner loop into multiply-adds of 16-bit lanes.
inline void add_tile(Tile tile, const int16_t* weights, size_t stride, int64_t* sums) {
  for (size_t plane = 0; plane < tile.planes; ++plane) {
    const int16_t* digits = tile.digits + plane * tile.length;
    int32_t dots[DigitPlanes::kBatch] = {};
    for (size_t at = 0; at < tile.length; ++at) {
      for (size_t set = 0; set < DigitPlanes::kBatch; ++set) {
        dots[set] += weights[set * stride + at] * digits[at];
      }
    }
    for (size_t set = 0; set < DigitPlanes::kBatch; ++set) {
      sums[set * tile.planes + plane] += dots[set];
    }
  }
}

#ifdef FASTNLG_AVX2
FASTNLG_AVX2 __attribute__((flatten)) void add_tile_avx2(Tile tile, const int16_t* weights,
                                                         size_t stride, int64_t* sums) {
  add_tile(tile, weights, stride, sums);
}
#endif

}  // namespace

DigitPlanes::DigitPlanes(const std::vector<const Rows*>& systems, size_t threads)
    : systems_(systems.size()), segments_(systems[0]->size()), first_plane_{0} {
  const size_t width = systems[0]->width();
  std::vector<int64_t> lowest(width), highest(width);
  for (const Rows* rows : systems) {
    for (size_t index = 0; index < segments_; ++index) {
      for (size_t column = 0; column < width; ++column) {
        lowest[column] = std::min(lowest[column], (*rows)[index][column]);
        highest[column] = std::max(highest[column], (*rows)[index][column]);
      }
    }
  }
  for (size_t column = 0; column < width; ++column) {
    first_plane_.push_back(first_plane_.back() +
                           std::max(digit_count(lowest[column]), digit_count(highest[column])));
  }

  digits_.resize(planes() * segments_);
  parallel_for(segments_, 16 * kTile, threads, [&](size_t begin, size_t end, size_t) {
    for (; begin < end; begin += kTile) {
      const size_t length = std::min(kTile, end - begin);
      for (size_t system = 0; system < systems_; ++system) {
        int16_t* tile = digits_.data() + begin * planes() + system * planes_per_system() * length;
        for (size_t at = 0; at < length; ++at) {
          for (size_t column = 0; column < width; ++column) {
            int64_t value = (*systems[system])[begin + at][column];
            for (size_t plane = first_plane_[column]; plane < first_plane_[column + 1]; ++plane) {
              tile[plane * length + at] = take_digit(value);
            }
          }
        }
      }
    }
  });
}

void DigitPlanes::sum(const int16_t* weights, int64_t* sums) const {
  auto* add = &add_tile;
#ifdef FASTNLG_AVX2
  if (has_avx2()) add = &add_tile_avx2;
#endif
  std::fill_n(sums, kBatch * planes(), 0);
  for (size_t begin = 0; begin < segments_; begin += kTile) {
    const Tile tile{digits_.data() + begin * planes(), planes(),
                    std::min(kTile, segments_ - begin)};
    add(tile, weights + begin, segments_, sums);
  }
}

void DigitPlanes::to_totals(const int64_t* sums, double* totals) const {
  for (size_t column = 0; column + 1 < first_plane_.size(); ++column) {
    double total = 0;
    for (size_t plane = first_plane_[column + 1]; plane-- > first_plane_[column];) {
      total = total * 65536 + static_cast<double>(sums[plane]);
    }
    totals[column] = total;
  }
}

}  // namespace fastnlg
