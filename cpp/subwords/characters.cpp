#include "subwords/characters.hpp"

#include <algorithm>
#include <iterator>

#include "text/utf8.hpp"

namespace fastnlg::subwords {
namespace {

// kRuns:      the first code point of a run << 16 | its Grapheme << 8 | its traits
// kLowercase: code point << 32 | the first character of its lower case
#include "subwords/characters.inc"

constexpr char32_t kDottedCapitalI = 0x130, kCombiningDot = 0x307;

CharacterFacts facts_of_run(uint64_t run) {
  return {static_cast<uint8_t>(run), static_cast<Grapheme>(run >> 8 & 0xFF)};
}

}  // namespace

Characters::Characters() {
  static const auto table = [] {
    std::array<CharacterFacts, 0x10000> facts;
    for (const uint64_t* run = kRuns; *run >> 16 < facts.size(); ++run) {
      std::fill(facts.begin() + (run[0] >> 16),
                facts.begin() + std::min<uint64_t>(run[1] >> 16, facts.size()), facts_of_run(*run));
    }
    return facts;
  }();
  basic_plane_ = table.data();
}

CharacterFacts Characters::search(char32_t c) {
  return facts_of_run(
      std::lower_bound(std::begin(kRuns), std::end(kRuns), uint64_t{c + 1} << 16)[-1]);
}

void append_lowercase(char32_t c, std::string& out) {
  const uint64_t pair =
      *std::lower_bound(std::begin(kLowercase), std::end(kLowercase), uint64_t{c} << 32);
  utf8::append(static_cast<char32_t>(pair), out);
  if (c == kDottedCapitalI) utf8::append(kCombiningDot, out);
}

std::string_view strip_left(std::string_view text) {
  for (const Characters characters; !text.empty();) {
    const utf8::Character first = utf8::decode(text.data());
    if (!(characters[first.code].traits & kWhiteSpace)) break;
    text.remove_prefix(first.size);
  }
  return text;
}

std::string_view strip_right(std::string_view text) {
  for (const Characters characters; !text.empty();) {
    const utf8::Character last = utf8::decode(utf8::previous(text.data() + text.size()));
    if (!(characters[last.code].traits & kWhiteSpace)) break;
    text.remove_suffix(last.size);
  }
  return text;
}

}  // namespace fastnlg::subwords
