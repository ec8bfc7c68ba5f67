#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/span.hpp"

namespace fastnlg {

// A list of values for each key from 0, all in one array.
template <class T>
class Lists {
 public:
  using Entries = std::vector<std::pair<uint32_t, T>>;

  Lists() = default;

  // Every key must be below `keys`. The values of one key keep their order.
  Lists(const Entries& entries, size_t keys) : starts_(keys + 2), values_(entries.size()) {
    for (const auto& entry : entries) ++starts_[entry.first + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const auto& [key, value] : entries) values_[starts_[key + 1]++] = value;
  }

  // Empty for a key that is out of range, such as Vocabulary::kAbsent.
  Span<const T> operator[](uint32_t key) const {
    if (size_t{key} + 2 >= starts_.size()) return {};
    return {values_.data() + starts_[key], starts_[key + 1] - starts_[key]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<T> values_;
};

}  // namespace fastnlg
