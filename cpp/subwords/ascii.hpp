#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/bits.hpp"

namespace fastnlg::subwords {

constexpr bool is_printable_ascii(char byte) { return static_cast<uint8_t>(byte - ' ') < 95; }

// How many bytes at the start of the text lie from the space to the tilde.
inline size_t count_printable_ascii(std::string_view text) {
  constexpr uint64_t kEach = 0x0101010101010101;
  size_t count = 0;
  for (; count + 8 <= text.size(); count += 8) {
    // A carry or a borrow can only spoil the bytes after the first that is found.
    const auto bytes = load<uint64_t>(text.data() + count);
    const uint64_t others = ((bytes - ' ' * kEach) | (bytes + kEach)) & 0x80 * kEach;
    if (others) return count + lowest_bit(others) / 8;
  }
  while (count < text.size() && is_printable_ascii(text[count])) ++count;
  return count;
}

}  // namespace fastnlg::subwords
