// The tables are so sparse that a slot nearly always is empty or holds the token sought, and those
// two cases share one path with no branch between them: whether a token is new is what a CPU cannot
// predict. Keys are made in a loop of their own, since it overlaps two short chains of loads better
// than one long one.
//
// A slot of the lasting table holds the epoch plus a token's index, so raising the epoch empties
// it.

#include "text/interner.hpp"

#include <algorithm>
#include <string_view>

#include "runtime/bits.hpp"
#include "runtime/scratch.hpp"
#include "text/vocabulary.hpp"

// It keeps the common path of a loop free of jumps.
#ifdef __GNUC__
#define FASTNLG_RARELY(condition) __builtin_expect(condition, false)
#else
#define FASTNLG_RARELY(condition) (condition)
#endif

namespace fastnlg {
namespace {

constexpr size_t kKeySize = 16;
constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;

// Read from kKeySize - n, it leaves n bytes alone and sets the rest to 0xFF, which UTF-8 never
// holds. The key of a short token is then the token itself, with no need for its length, which
// makes it cheaper than a WordKey and a byte longer.
constexpr uint8_t kFill[2 * kKeySize] = {0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,
                                         0,   0,   0,   0,   0,   255, 255, 255, 255, 255, 255,
                                         255, 255, 255, 255, 255, 255, 255, 255, 255, 255};

// A byte holds the index of any of so many tokens.
constexpr size_t kFewTokens = 256;

// Above this many tokens, the keys and the table of a Pass would take hundreds of megabytes.
constexpr size_t kMostKeys = size_t{1} << 22;

// Its memory grows with the distinct tokens alone.
void intern_by_vocabulary(const char* bytes, Span<const Token> tokens, uint32_t* ids) {
  Vocabulary seen;
  std::vector<uint32_t> firsts;
  for (uint32_t index = 0; index < tokens.size(); ++index) {
    const std::string_view word(bytes + tokens[index].begin, tokens[index].size());
    const uint32_t number = seen.add(word, WordKey::of_padded(word));
    if (number == firsts.size()) firsts.push_back(index);
    ids[index] = firsts[number];
  }
}

}  // namespace

class Interner::Pass {
 public:
  Pass(Interner& memory, const char* bytes, Span<const Token> tokens, uint32_t* ids, unsigned bits)
      : bytes_(bytes),
        tokens_(tokens),
        ids_(ids),
        keys_(memory.keys_.data()),
        long_tokens_(memory.long_tokens_.data()),
        slots_(memory.slots_.data()),
        epoch_(memory.epoch_),
        bits_(bits) {}

  // Written last to first, a slot ends up with the first token of its hash. No slot is then read
  // before it is written, and no read waits for the write before it.
  void few_words() {
    constexpr unsigned kBits = 13;
    uint8_t firsts[1 << kBits];
    const Key* keys = keys_;
    uint32_t* ids = ids_;
    for (size_t index = tokens_.size(); index-- > 0;) {
      ids[index] = static_cast<uint32_t>(slot_of(set_key(index), kBits));
      firsts[ids[index]] = static_cast<uint8_t>(index);
    }
    for (size_t index = 0; index < tokens_.size(); ++index) {
      uint32_t first = firsts[ids[index]];
      while (FASTNLG_RARELY(!(keys[first] == keys[index]))) ++first;
      ids[index] = first;
    }
    std::reverse(long_tokens_, long_tokens_ + long_count_);
    confirm_long_tokens();
  }

  void words() {
    for (size_t index = 0; index < tokens_.size(); ++index) set_key(index);
    for (size_t index = 0; index < tokens_.size(); ++index) find(index);
    confirm_long_tokens();
  }

  // Most characters are one byte, and a table by that byte does for them.
  void characters() {
    uint32_t first_by_byte[256];
    std::fill_n(first_by_byte, 256, UINT32_MAX);
    for (uint32_t index = 0; index < tokens_.size(); ++index) {
      if (tokens_[index].size() == 1) {
        uint32_t& first = first_by_byte[static_cast<uint8_t>(bytes_[tokens_[index].begin])];
        ids_[index] = first = std::min(first, index);
      } else {
        set_key(index);
        find(index);
      }
    }
    confirm_long_tokens();
  }

 private:
  std::string_view word(size_t index) const {
    return {bytes_ + tokens_[index].begin, tokens_[index].size()};
  }

  Key set_key(size_t index) {
    const std::string_view token = word(index);
    if (FASTNLG_RARELY(token.size() > kKeySize)) {
      long_tokens_[long_count_++] = static_cast<uint32_t>(index);
      return keys_[index] = long_key(token);
    }
    const uint8_t* fill = kFill + kKeySize - token.size();
    return keys_[index] = {load<uint64_t>(token.data()) | load<uint64_t>(fill),
                           load<uint64_t>(token.data() + 8) | load<uint64_t>(fill + 8)};
  }

  static size_t slot_of(Key key, unsigned bits) {
    return hash_to_bits(key.low + (key.high << 29 | key.high >> 35), bits);
  }

  // A hash. It starts with 0xFF and a byte that is not, and so equals no short key.
  static Key long_key(std::string_view word) {
    uint64_t hash = word.size();
    for (size_t at = 0; at + 8 < word.size(); at += 8) {
      hash = (hash ^ load<uint64_t>(word.data() + at)) * kMultiplier;
      hash ^= hash >> 32;
    }
    return {hash << 16 | 0xFF, load<uint64_t>(word.data() + word.size() - 8)};
  }

  void find(size_t index) const {
    const Key key = keys_[index];
    for (size_t slot = slot_of(key, bits_);; slot = (slot + 1) & ((size_t{1} << bits_) - 1)) {
      // An empty slot wraps round to a huge number, and the token then finds itself.
      const uint32_t first = std::min(slots_[slot] - epoch_, static_cast<uint32_t>(index));
      if (!(keys_[first] == key)) continue;
      slots_[slot] = epoch_ + (ids_[index] = first);
      return;
    }
  }

  // Parts the long tokens that only share a hash.
  void confirm_long_tokens() const {
    const Span<const uint32_t> longs(long_tokens_, long_count_);
    for (const uint32_t index : longs) {
      if (ids_[index] == index || word(ids_[index]) == word(index)) continue;
      ids_[index] = *std::find_if(longs.begin(), longs.end(),
                                  [&](uint32_t other) { return word(other) == word(index); });
    }
  }

  const char* bytes_;
  Span<const Token> tokens_;
  uint32_t* ids_;
  Key* keys_;
  uint32_t* long_tokens_;
  uint32_t* slots_;
  uint32_t epoch_;
  unsigned bits_;
  size_t long_count_ = 0;
};

void Interner::run(const char* bytes, Span<const Token> tokens, uint32_t* ids) {
  const size_t count = tokens.size();
  if (count == 0) return;
  if (count > kMostKeys) return intern_by_vocabulary(bytes, tokens, ids);
  const unsigned bits = count <= 256 ? 12 : ceil_log2(count <= 8192 ? 8 * count : 2 * count);
  if (slots_.size() < size_t{1} << bits || epoch_ > INT32_MAX - count) {
    slots_.assign(std::max(slots_.size(), size_t{1} << bits), 0);
    epoch_ = 1;
  }
  room_for(keys_, count);
  room_for(long_tokens_, count);

  if (tokens[count - 1].end < 2 * count) {
    Pass(*this, bytes, tokens, ids, bits).characters();
  } else if (count <= kFewTokens) {
    Pass(*this, bytes, tokens, ids, bits).few_words();
  } else {
    Pass(*this, bytes, tokens, ids, bits).words();
  }
  epoch_ += static_cast<uint32_t>(count);
}

}  // namespace fastnlg
