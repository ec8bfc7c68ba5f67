#include "text/raw_text.hpp"

#include <algorithm>
#include <string_view>

#include "runtime/span.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace fastnlg {
namespace {

constexpr std::string_view kSpecialTokens[] = {
    "<pad>", "</s>",  "<s>",   "<eos>",         "<bos>",      "<EOS>",      "<PAD>",        "[PAD]",
    "[SEP]", "[CLS]", "<sos>", "<|endoftext|>", "<|im_end|>", "<|eot_id|>", "<end_of_turn>"};

template <class Visit>
bool with_units(const Text& text, Visit visit) {
  if (text.encoding == Text::Encoding::ucs2) {
    return visit(Span(static_cast<const uint16_t*>(text.data), text.size));
  }
  if (text.encoding == Text::Encoding::ucs4) {
    return visit(Span(static_cast<const uint32_t*>(text.data), text.size));
  }
  return visit(Span(static_cast<const uint8_t*>(text.data), text.size));
}

template <class Unit>
bool holds_at(Span<const Unit> units, size_t at, std::string_view bytes) {
  return at <= units.size() && bytes.size() <= units.size() - at &&
         std::equal(bytes.begin(), bytes.end(), units.data() + at,
                    [](char byte, Unit unit) { return static_cast<uint8_t>(byte) == unit; });
}

// `units` has no space at either end.
template <class Unit>
bool has_special_token(Span<const Unit> units) {
  const Unit first = units[0], last = units[units.size() - 1];
  if (first != '<' && first != '[' && last != '>' && last != ']') return false;
  return std::any_of(std::begin(kSpecialTokens), std::end(kSpecialTokens), [&](auto token) {
    return holds_at(units, 0, token) || holds_at(units, units.size() - token.size(), token);
  });
}

// The "@@ -1,2" of a diff and the "## Title" of Markdown touch no word, so they do not count.
template <class Unit>
bool has_pieces(Span<const Unit> units) {
  Unit marks = 0;
  for (const Unit unit : units) marks |= (unit == '@') | (unit == '#');
  const auto in_word = [&](size_t at) {
    return at < units.size() &&
           (units[at] > 0x7F || unicode::properties(units[at]) & unicode::kLetter);
  };
  for (size_t at = 1; marks && at < units.size(); ++at) {
    if (holds_at(units, at, "@@ ") && in_word(at - 1)) return true;
    if (holds_at(units, at, " ##") && in_word(at - 1) && in_word(at + 3)) return true;
  }
  return false;
}

}  // namespace

bool is_blank_text(const Text& text) {
  if (text.encoding == Text::Encoding::tokens) return text.size == 0;
  return with_units(text, [&](auto units) {
    for (size_t at = 0; at < units.size();) {
      const utf8::Character character = text.encoding == Text::Encoding::utf8
                                            ? utf8::decode(static_cast<const char*>(text.data) + at)
                                            : utf8::Character{units[at], 1};
      if (!unicode::is_space(character.code) && character.code != 0xFEFF) return false;
      at += character.size;
    }
    return true;
  });
}

bool is_undecoded(const Text& text) {
  if (text.encoding == Text::Encoding::tokens) return false;
  return with_units(text, [&](auto units) {
    size_t begin = 0, end = units.size();
    while (begin < end && units[begin] <= ' ') ++begin;
    while (begin < end && units[end - 1] <= ' ') --end;
    if (begin == end) return false;
    units = units.slice(begin, end - begin);
    const bool sentencepiece = text.encoding == Text::Encoding::utf8
                                   ? holds_at(units, 0, "\xE2\x96\x81")
                                   : char32_t{units[0]} == 0x2581;
    return sentencepiece || has_special_token(units) || has_pieces(units);
  });
}

size_t estimate_undecoded(const Texts& texts) {
  const size_t samples = std::min<size_t>(texts.size(), 64);
  size_t found = 0;
  for (size_t at = 0; at < samples; ++at) found += is_undecoded(texts[at * texts.size() / samples]);
  return found ? found * texts.size() / samples : 0;
}

}  // namespace fastnlg
