#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace fastnlg {

// For each byte value, the positions of its set bits, a byte each, and how many there are.
struct BitLists {
  constexpr BitLists() {
    for (unsigned value = 0; value < 256; ++value) {
      for (uint64_t bit = 0; bit < 8; ++bit) {
        if (value >> bit & 1) positions[value] |= bit << 8 * counts[value]++;
      }
    }
  }

  uint64_t positions[256] = {};
  uint8_t counts[256] = {};
};

inline constexpr BitLists kBitLists;

// Writes `first` + the position of each set bit, without a branch, and returns the end of the list.
// The sums must fit in a byte, and 8 bytes past the end may be overwritten.
inline uint8_t* list_bits(uint64_t bits, size_t first, uint8_t* out) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  uint64_t offsets = first * kEachByte;
  for (int byte = 0; byte < 8; ++byte, bits >>= 8, offsets += 8 * kEachByte) {
    const uint64_t positions = kBitLists.positions[bits & 0xFF] + offsets;
    std::memcpy(out, &positions, sizeof positions);
    out += kBitLists.counts[bits & 0xFF];
  }
  return out;
}

}  // namespace fastnlg
