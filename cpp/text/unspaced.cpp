#include "text/unspaced.hpp"

#include <algorithm>

#include "runtime/span.hpp"
#include "text/utf8.hpp"

namespace fastnlg {
namespace {

// A filter without branches. It passes nothing below Thai, nor punctuation such as curly quotes.
template <class Unit>
bool may_be_unspaced(Span<const Unit> units) {
  Unit found = 0;
  for (const Unit unit : units) {
    if constexpr (sizeof(Unit) == 1) {
      found |= (unit >= 0xE0) & (unit != 0xE2);
    } else {
      found |= (unit >= 0xE00) & (unit >> 12 != 2);
    }
  }
  return found;
}

template <class Unit>
bool weigh_scripts(const Text& text) {
  const Span<const Unit> units(static_cast<const Unit*>(text.data), text.size);
  if (!may_be_unspaced(units)) return false;
  size_t unspaced = 0, words = 0;
  bool in_word = false, after_mark = false;
  // Once the rest could not change the answer, it is left unread.
  for (size_t at = 0; at < units.size() && unspaced <= words + (units.size() - at + 1) / 2;) {
    utf8::Character character{units[at], 1};
    if constexpr (sizeof(Unit) == 1) {
      character = utf8::decode(reinterpret_cast<const char*>(&units[at]));
    }
    at += character.size;
    const char32_t c = character.code;
    const bool alone = is_unspaced_letter(c);
    const bool letter = !alone && unicode::properties(c) & (unicode::kLetter | unicode::kNumber);
    unspaced += alone || (letter && after_mark);
    words += letter && !in_word && !after_mark;
    after_mark = in_word && is_word_mark(c);
    in_word = letter;
  }
  return unspaced > 0 && unspaced >= words;
}

}  // namespace

bool is_mostly_unspaced(const Text& text) {
  return text.encoding == Text::Encoding::ucs2   ? weigh_scripts<uint16_t>(text)
         : text.encoding == Text::Encoding::ucs4 ? weigh_scripts<uint32_t>(text)
                                                 : weigh_scripts<uint8_t>(text);
}

}  // namespace fastnlg
