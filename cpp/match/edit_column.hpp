#pragma once

#include <cstdint>

#include "runtime/bits.hpp"

namespace fastnlg {

// Neighbouring cells of an edit-distance table differ by at most one, so 64 differences are two
// sets of bits.
struct Differences {
  uint64_t rises;
  uint64_t falls;

  // The sum of the differences that `chosen` marks.
  int64_t sum(uint64_t chosen) const {
    return int64_t{count_bits(rises & chosen)} - count_bits(falls & chosen);
  }
};

// 64 reference positions against the hypothesis so far, each less the one before it (Myers 1999,
// in the form of Hyyrö 2003).
struct EditColumn : Differences {
  // How the cells of a new column compare with the last one's.
  struct Step {
    Differences across;  // Each less that of the same reference position.
    uint64_t level;      // Set where equal to the diagonal neighbour.
  };

  EditColumn() : Differences{~uint64_t{0}, 0} {}

  // Takes in one hypothesis token. `carry` is the difference across just before the first position.
  Step advance(uint64_t matches, Differences carry = {1, 0}) {
    const uint64_t starts = matches | carry.falls;
    const uint64_t level = (((starts & rises) + rises) ^ rises) | starts | falls;
    const Differences across{falls | ~(level | rises), level & rises};
    const uint64_t rises_before = across.rises << 1 | carry.rises;
    rises = across.falls << 1 | carry.falls | ~(level | rises_before);
    falls = rises_before & level;
    return {across, level};
  }
};

}  // namespace fastnlg
