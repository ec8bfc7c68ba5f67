// A sentence ends at a full stop, question mark or exclamation mark that white space follows, with
// any closing quotes or brackets between them. The stops of other scripts need no space.

#include "text/sentence_ends.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "text/text.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace fastnlg {
namespace {

// Words that are seldom the last of a sentence when they have a full stop.
constexpr std::string_view kAbbreviations =
    " mr mrs ms dr prof st jr sr mt ft vs inc ltd co corp gen sen rep gov lt col sgt capt rev hon"
    " pres supt dept fig eq vol approx est cf al jan feb aug sept oct nov dec bzw ca nr mme sra ";

// Chinese and Japanese, Devanagari, Arabic, Urdu, Armenian, Ethiopic, Burmese, Khmer and Tibetan.
constexpr std::u32string_view kOtherStops =
    U"\u3002\uFF01\uFF1F\uFF61\u0964\u0965\u061F\u06D4\u0589\u1362\u104B\u17D4\u0F0D";
constexpr std::u32string_view kClosers = U"\"')]\u2019\u201C\u201D\u00BB\u300D\u300F\uFF09";

const auto kMayStartStop = [] {
  std::array<bool, 256> starts{};
  starts['.'] = starts['!'] = starts['?'] = true;
  for (const char32_t stop : kOtherStops) {
    char bytes[4];
    utf8::encode(stop, bytes);
    starts[static_cast<uint8_t>(bytes[0])] = true;
  }
  return starts;
}();

// The end of a token counts as a space.
utf8::Character character_at(std::string_view text, size_t at) {
  return at == text.size() || text[at] == kTokenEnd ? utf8::Character{' ', 1}
                                                    : utf8::decode(&text[at]);
}

// Whether the full stop at `stop` belongs to an initial, an abbreviation or an ellipsis.
bool continues(std::string_view text, size_t stop) {
  constexpr size_t kLongest = 6;
  std::string word;
  size_t letters = 0, begin = stop;
  for (; begin > 0 && text[begin - 1] != kTokenEnd && letters <= kLongest; ++letters) {
    const char* previous = utf8::previous(&text[begin]);
    if (!(unicode::properties(utf8::decode(previous).code) & unicode::kCased)) break;
    begin = static_cast<size_t>(previous - text.data());
  }
  const char before = begin > 0 ? text[begin - 1] : ' ';
  if (letters == 0) return before == '.';
  // The last letter of "John's", "1990s" or "5m" is no initial.
  if (letters == 1) return before == ' ' || before == '.' || before == '(' || before == kTokenEnd;
  for (const char byte : text.substr(begin, stop - begin)) word += static_cast<char>(byte | 0x20);
  if (word == "no") return stop + 2 < text.size() && unicode::is_ascii_digit(text[stop + 2]);
  return letters <= kLongest && kAbbreviations.find(" " + word + " ") != kAbbreviations.npos;
}

}  // namespace

size_t find_sentence_end(std::string_view text, size_t from) {
  for (size_t at = from; at < text.size(); ++at) {
    if (!kMayStartStop[static_cast<uint8_t>(text[at])]) continue;
    const utf8::Character stop = utf8::decode(&text[at]);
    if (stop.size > 1 && kOtherStops.find(stop.code) == kOtherStops.npos) continue;
    size_t end = at + stop.size;
    while (kClosers.find(character_at(text, end).code) != kClosers.npos) {
      end += character_at(text, end).size;
    }
    if (stop.size > 1) return end;
    if (unicode::is_space(character_at(text, end).code) &&
        (stop.code != '.' || end == text.size() || !continues(text, at))) {
      return end;
    }
  }
  return text.npos;
}

}  // namespace fastnlg
