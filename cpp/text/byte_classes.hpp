#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fastnlg {

constexpr size_t kBlockSize = 64;

enum class ByteClass : uint8_t {
  word = 0,
  space = 1,    // ASCII only.
  single = 2,   // ASCII only: a token by itself.
  inspect = 4,  // Needs a look at the whole character, or at its neighbours.
};

// One bit for each of the 64 bytes of a block.
struct BlockMasks {
  uint64_t space;
  uint64_t single;
  uint64_t inspect;
};

// A class for each byte value, applied to a block at a time.
class ByteClasses {
 public:
  template <class ClassOf>
  explicit ByteClasses(ClassOf class_of) {
    for (unsigned byte = 0; byte < 256; ++byte) set(byte, class_of(static_cast<char32_t>(byte)));
  }

  void classify(const char* bytes, size_t blocks, BlockMasks* masks) const;

  // Bit (byte >> 4) % 8 of entry byte % 16 says whether the byte is a member.
  using NibbleSet = std::array<uint8_t, 16>;
  struct NibbleSets {
    NibbleSet space, single, inspect_ascii, inspect_high;
  };

 private:
  void set(unsigned byte, ByteClass value);

  std::array<ByteClass, 256> classes_{};
  NibbleSets sets_{};
};

}  // namespace fastnlg
