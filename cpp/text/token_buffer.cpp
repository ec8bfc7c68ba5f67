#include "text/token_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "runtime/bits.hpp"
#include "text/utf8.hpp"

namespace fastnlg {

char* TokenBuffer::byte_room(size_t size) {
  const size_t needed = size_t{offset()} + size + kPadding;
  if (needed > INT32_MAX) {
    throw std::length_error("texts that are scored together exceed 2 GB; split them into segments");
  }
  return room_for(bytes_, needed) + offset();
}

void TokenBuffer::end_text(size_t size) {
  texts_.back().end = offset() + static_cast<uint32_t>(size);
  std::memset(data() + size, ' ', kPadding);
}

void TokenBuffer::append(const Text& text) {
  const uint32_t begin = texts_.empty() ? 0 : current().end;
  texts_.push_back({begin, begin, static_cast<uint32_t>(token_count_),
                    text.encoding == Text::Encoding::ascii, Traits{}});
  end_text(utf8::transcode(text, byte_room(utf8::size_bound(text))));
  traits().byte_order_mark = std::memcmp(data(), "\xEF\xBB\xBF", 3) == 0;
}

void TokenBuffer::trim(size_t begin, size_t end) {
  texts_.back().begin += static_cast<uint32_t>(begin);
  end_text(end - begin);
}

void TokenBuffer::replace(std::string_view text) {
  text.copy(byte_room(text.size()), text.size());
  end_text(text.size());
}

// A token's id is the index of the first token equal to it.
//
// A slot holds epoch_ + such an index, so raising epoch_ empties the table. The table is so sparse
// that a slot nearly always is empty or holds the token sought, and those two cases share one path
// with no branch between them: whether a token is new is what a CPU cannot predict.
void TokenBuffer::intern() {
  const auto count = static_cast<uint32_t>(token_count_);
  const unsigned bits =
      count <= 256 ? 12 : ceil_log2(count <= 8192 ? 8 * count : 2 * size_t{count});
  const size_t last_slot = (size_t{1} << bits) - 1;
  if (slots_.size() <= last_slot || epoch_ > INT32_MAX - count) {
    slots_.assign(std::max(slots_.size(), last_slot + 1), 0);
    epoch_ = 1;
  }

  const char* bytes = bytes_.data();
  const Token* tokens = tokens_.data();
  uint32_t* slots = slots_.data();
  uint32_t* ids = room_for(ids_, count);
  WordKey* keys = room_for(keys_, count);
  const uint32_t epoch = epoch_;
  const size_t shift = kWordBits - bits;
  const auto word = [&](uint32_t index) {
    return std::string_view(bytes + tokens[index].begin, tokens[index].size());
  };
  // An empty slot wraps round to a huge number, and the token then finds itself.
  const auto first_in = [&](size_t slot, uint32_t index) {
    return std::min(slots[slot] - epoch, index);
  };

  // Where tokens are characters, most are one byte, and a table by that byte does for them.
  const bool by_byte = count > 0 && tokens[count - 1].end < 2 * size_t{count};
  uint32_t first_by_byte[256];
  if (by_byte) std::fill_n(first_by_byte, 256, UINT32_MAX);

  for (uint32_t index = 0; index < count; ++index) {
    // One of these inner loops takes nearly all tokens, and they are kept free of calls.
    for (; by_byte && index < count && tokens[index].size() == 1; ++index) {
      uint32_t& first = first_by_byte[static_cast<uint8_t>(bytes[tokens[index].begin])];
      ids[index] = first = std::min(first, index);
    }
    for (; !by_byte && index < count && tokens[index].size() <= WordKey::kExactSize; ++index) {
      const WordKey key = keys[index] = WordKey::of_padded(word(index));
      const size_t slot = key.hash() >> shift;
      const uint32_t first = first_in(slot, index);
      if (!(keys[first] == key)) break;
      slots[slot] = epoch + (ids[index] = first);
    }
    if (index == count) break;

    const WordKey key = keys[index] = WordKey::of_padded(word(index));
    size_t slot = key.hash() >> shift;
    while (!(keys[first_in(slot, index)] == key && word(first_in(slot, index)) == word(index))) {
      slot = (slot + 1) & last_slot;
    }
    slots[slot] = epoch + (ids[index] = first_in(slot, index));
  }
  epoch_ += count;
  interned_ = true;
}

size_t TokenBuffer::compact_ids() {
  uint32_t count = 0;
  for (size_t index = 0; index < token_count_; ++index) {
    ids_[index] = ids_[index] == index ? count++ : ids_[ids_[index]];
  }
  return count;
}

}  // namespace fastnlg
