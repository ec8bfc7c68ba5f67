#pragma once

// The loop under every scheme. It marks, 64 bytes at a time, which bytes are space and where a cut
// falls between two characters; token boundaries are then a few shifts away.
//
// A scheme's Rules give each character its role:
//
//   static Role role(char32_t c);
//   static constexpr bool kWordsAboveAscii;    // Is all of it Role::word, but for white space?
//   static Role resolve(std::string_view text, const char* at);   // For Role::contextual.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "runtime/bits.hpp"
#include "text/byte_classes.hpp"
#include "text/token_buffer.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace fastnlg {

enum class Role { word, space, single, contextual };

// Defaults for a scheme's Rules.
struct BasicRules {
  static constexpr bool kWordsAboveAscii = false;
  static Role resolve(std::string_view, const char*) { return Role::word; }
};

template <class Rules>
ByteClass class_of(char32_t byte) {
  if (byte < 0x80) {
    constexpr ByteClass kByRole[] = {ByteClass::word, ByteClass::space, ByteClass::single,
                                     ByteClass::inspect};
    return kByRole[static_cast<size_t>(Rules::role(byte))];
  }
  // Two-byte characters are letters, but for the spaces under C2 and the accents under CC and CD.
  const bool plain = byte < 0xE0 && byte != 0xC2 && byte != 0xCC && byte != 0xCD;
  return byte < 0xC0 || (Rules::kWordsAboveAscii && plain) ? ByteClass::word : ByteClass::inspect;
}

template <class Rules>
class Splitter {
 public:
  explicit Splitter(TokenBuffer& buffer) : buffer_(buffer), text_(buffer.text()) {}

  void run() {
    static const ByteClasses classes(class_of<Rules>);
    constexpr size_t kBatch = 16;
    BlockMasks masks[kBatch];

    // The last block reaches into the padding, whose spaces end the last token.
    const size_t blocks = text_.size() / kBlockSize + 1;
    for (size_t first = 0; first < blocks; first += kBatch) {
      const size_t count = std::min(kBatch, blocks - first);
      classes.classify(text_.data() + first * kBlockSize, count, masks);
      Token* tokens = buffer_.token_room(ended_ + count * kBlockSize + 1);
      for (size_t block = 0; block < count; ++block) {
        split_block(masks[block], (first + block) * kBlockSize, tokens);
      }
    }
    buffer_.commit_tokens(ended_);
    buffer_.traits().unsplit_script = 2 * unspaced_bytes_ > text_.size();
  }

 private:
  // Bits for the current block, and for the next: a character may straddle the two.
  struct Marks {
    uint64_t here = 0;
    uint64_t next = 0;

    void add(uint64_t bits, unsigned position) {
      here |= bits << position;
      next |= bits >> 1 >> (63 - position);
    }
  };

  void split_block(const BlockMasks& masks, size_t start, Token* tokens) {
    Marks space{space_carry_ | masks.space};
    Marks cut{cut_carry_ | masks.single | masks.single << 1, masks.single >> 63};
    for (uint64_t rest = masks.inspect; rest; rest &= rest - 1) {
      const unsigned position = lowest_bit(rest);
      const char* at = text_.data() + start + position;
      const utf8::Character character = utf8::decode(at);
      const Role role = inspect(character, at);
      if (role == Role::space) space.add((1u << character.size) - 1, position);
      if (role == Role::single) cut.add(1 | 1u << character.size, position);
    }

    const uint64_t inside = ~space.here;
    const uint64_t after_inside = inside << 1 | inside_carry_;
    const auto base = static_cast<uint32_t>(buffer_.offset() + start);
    size_t begun = begun_, ended = ended_;
    for (uint64_t rest = inside & (~after_inside | cut.here); rest; rest &= rest - 1) {
      tokens[begun++].begin = base + lowest_bit(rest);
    }
    for (uint64_t rest = after_inside & (space.here | cut.here); rest; rest &= rest - 1) {
      tokens[ended++].end = base + lowest_bit(rest);
    }
    begun_ = begun;
    ended_ = ended;
    space_carry_ = space.next;
    cut_carry_ = cut.next;
    inside_carry_ = inside >> 63;
  }

  Role inspect(utf8::Character character, const char* at) {
    if (character.size == 1) return Rules::resolve(text_, at);
    const Role role = Rules::role(character.code);
    const uint8_t properties = unicode::properties(character.code);
    if (properties & unicode::kLetter) {
      if (role == Role::space) buffer_.traits().dropped_letters = true;
      if (role == Role::word && properties & unicode::kUnspaced) unspaced_bytes_ += character.size;
      if (unicode::is_combining(character.code)) buffer_.traits().combining_marks = true;
    }
    return role == Role::contextual ? Rules::resolve(text_, at) : role;
  }

  TokenBuffer& buffer_;
  std::string_view text_;
  size_t begun_ = 0, ended_ = 0;
  uint64_t space_carry_ = 0, cut_carry_ = 0, inside_carry_ = 0;
  size_t unspaced_bytes_ = 0;
};

template <class Rules>
void split(TokenBuffer& buffer) {
  Splitter<Rules>(buffer).run();
}

// Python's str.rstrip and str.strip on the current text.
inline void strip_end(TokenBuffer& buffer) {
  const std::string_view text = buffer.text();
  const char* end = text.data() + text.size();
  while (end > text.data() && unicode::is_space(utf8::decode(utf8::previous(end)).code)) {
    end = utf8::previous(end);
  }
  if (end < text.data() + text.size()) buffer.trim(0, static_cast<size_t>(end - text.data()));
}

inline void strip(TokenBuffer& buffer) {
  strip_end(buffer);
  const std::string_view text = buffer.text();
  size_t begin = 0;
  while (begin < text.size() && unicode::is_space(utf8::decode(&text[begin]).code)) {
    begin += utf8::decode(&text[begin]).size;
  }
  if (begin > 0) buffer.trim(begin, text.size());
}

}  // namespace fastnlg
