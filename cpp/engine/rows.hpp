#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/formula.hpp"
#include "runtime/large_vector.hpp"

namespace fastnlg {

// A column's exact sum, high * 2^32 + low. Fixed-point sums outgrow 64 bits at millions of rows.
struct Total {
  int64_t high = 0;
  int64_t low = 0;
};

// One row of statistics per segment.
class Rows {
 public:
  // The values start unset, so that each worker is the first to touch the pages it fills.
  Rows(size_t size, size_t width)
      : size_(size), width_(width), values_(large_array<int64_t>(size * width)) {}

  size_t size() const { return size_; }
  size_t width() const { return width_; }
  int64_t* operator[](size_t index) { return values_.get() + index * width_; }
  const int64_t* operator[](size_t index) const { return values_.get() + index * width_; }

  // Adds the rows [begin, end) to `totals`, which has width() elements.
  void add_to(std::vector<Total>& totals, size_t begin, size_t end) const;

  // Writes one output of the formula for each row.
  void score(const Formula& formula, size_t output, double* scores, size_t threads) const;

 private:
  size_t size_;
  size_t width_;
  LargeArray<int64_t> values_;
};

// One output of the formula for one row. `values` is reusable space.
inline double score_row(const Formula& formula, const int64_t* row, size_t output,
                        std::vector<double>& values) {
  values.assign(row, row + formula.columns().size());
  return formula.segment(values.data(), output);
}

}  // namespace fastnlg
