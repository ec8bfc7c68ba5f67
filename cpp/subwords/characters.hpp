// What Hugging Face's `tokenizers` takes each character to be. Parts of that library follow old
// versions of Unicode, so the classes in text/unicode.hpp would give other ids.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace fastnlg::subwords {

enum Trait : uint8_t {
  kControl = 1,  // BERT's normaliser removes it.
  kWhiteSpace = 2,
  kPunctuation = 4,
  kIdeograph = 8,
  kDecomposes = 16,
  kCombines = 32,  // Its combining class is not 0.
  kAccent = 64,    // A non-spacing mark.
  kHasLowercase = 128,
};

// The classes of UAX #29, by which text is split into grapheme clusters.
enum class Grapheme : uint8_t {
  other,
  control,
  prepend,
  spacing_mark,
  extend,
  conjunct_extend,
  linker,
  joiner,
  consonant,
  pictograph,
  initial,
  vowel,
  final,
  open_syllable,
  closed_syllable,
};

struct CharacterFacts {
  uint8_t traits;
  Grapheme grapheme;
};

// Looks facts up. Making one costs a check that the table is ready, so keep it outside loops.
class Characters {
 public:
  Characters();

  CharacterFacts operator[](char32_t c) const { return c < 0x10000 ? basic_plane_[c] : search(c); }

 private:
  static CharacterFacts search(char32_t c);

  const CharacterFacts* basic_plane_;
};

// For a character with kHasLowercase. Unlike Python's str.lower, it has no rule for a final sigma.
void append_lowercase(char32_t c, std::string& out);

std::string_view strip_left(std::string_view text);
std::string_view strip_right(std::string_view text);

}  // namespace fastnlg::subwords
