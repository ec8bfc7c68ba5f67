#include "text/unicode.hpp"

#include <algorithm>
#include <iterator>

namespace fastnlg::unicode {
namespace {

// Each entry is the first code point of a run, shifted left by 8, with the run's properties.
constexpr uint32_t kRanges[] = {
#include "text/unicode_ranges.inc"
};

}  // namespace

std::array<uint8_t, 0x10000> basic_plane_properties() {
  std::array<uint8_t, 0x10000> table;
  for (const uint32_t* range = kRanges; *range >> 8 < table.size(); ++range) {
    std::fill(table.begin() + (range[0] >> 8), table.begin() + std::min(range[1] >> 8, 0x10000u),
              static_cast<uint8_t>(*range));
  }
  return table;
}

uint8_t search_properties(char32_t c) {
  return static_cast<uint8_t>(
      std::upper_bound(std::begin(kRanges), std::end(kRanges), c << 8 | 0xFF)[-1]);
}

}  // namespace fastnlg::unicode
