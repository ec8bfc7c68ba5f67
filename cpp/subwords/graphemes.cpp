#include "subwords/graphemes.hpp"

#include "text/utf8.hpp"

namespace fastnlg::subwords {
namespace {

using G = Grapheme;

// What the cluster so far ends in, for the two rules that look further back than one character.
enum class Tail : uint8_t { other, consonant, linked_consonant, pictograph, joined_pictograph };

bool extends(G next) { return next >= G::extend && next <= G::joiner; }

Tail tail_after(Tail tail, G next) {
  if (next == G::consonant) return Tail::consonant;
  if (next == G::pictograph) return Tail::pictograph;
  if (!extends(next)) return Tail::other;
  if (tail == Tail::pictograph) return next == G::joiner ? Tail::joined_pictograph : tail;
  if (tail != Tail::consonant && tail != Tail::linked_consonant) return Tail::other;
  return next == G::linker ? Tail::linked_consonant : next == G::extend ? Tail::other : tail;
}

bool joins(G last, Tail tail, G next) {
  if (last == G::prepend) return next != G::control;
  switch (next) {
    case G::other:
    case G::control:
    case G::prepend:
      return false;
    case G::consonant:
      return tail == Tail::linked_consonant;
    case G::pictograph:
      return tail == Tail::joined_pictograph;
    case G::initial:
    case G::open_syllable:
    case G::closed_syllable:
      return last == G::initial;
    case G::vowel:
      return last == G::initial || last == G::vowel || last == G::open_syllable;
    case G::final:
      return last >= G::vowel;
    default:
      return true;
  }
}

}  // namespace

size_t first_grapheme_size(std::string_view text, const Characters& characters) {
  const utf8::Character first = utf8::decode(text.data());
  G last = characters[first.code].grapheme;
  if (last == G::control) return text.substr(0, 2) == "\r\n" ? 2 : first.size;

  size_t size = first.size;
  for (Tail tail = tail_after(Tail::other, last); size < text.size();) {
    const utf8::Character character = utf8::decode(&text[size]);
    const G next = characters[character.code].grapheme;
    if (!joins(last, tail, next)) break;
    tail = tail_after(tail, next);
    last = next;
    size += character.size;
  }
  return size;
}

}  // namespace fastnlg::subwords
