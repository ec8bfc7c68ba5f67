#pragma once

#include <cstdint>
#include <vector>

#include "runtime/span.hpp"
#include "text/sentence.hpp"

namespace fastnlg {

// Gives each token an id: the index of the first token equal to it. It keeps only its memory.
class Interner {
 public:
  // Every token has 16 readable bytes from its start.
  void run(const char* bytes, Span<const Token> tokens, uint32_t* ids);

 private:
  struct Key {
    uint64_t low;
    uint64_t high;

    bool operator==(const Key& other) const {
      return ((low ^ other.low) | (high ^ other.high)) == 0;
    }
  };
  class Pass;

  std::vector<Key> keys_;
  std::vector<uint32_t> long_tokens_, slots_;
  uint32_t epoch_ = 1;
};

}  // namespace fastnlg
