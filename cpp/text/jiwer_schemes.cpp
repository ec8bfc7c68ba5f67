// jiwer's default transforms, for words and for characters.

#include <cstring>
#include <string>
#include <string_view>

#include "text/spaces.hpp"
#include "text/split.hpp"
#include "text/tokenizer.hpp"

namespace fastnlg {
namespace {

// Other white space starts with a control character, or with C2 or E1 to E3.
bool may_hold_other_space(std::string_view padded_text) {
  uint8_t found = 0;
  for (size_t at = 0, size = (padded_text.size() + 31) / 32 * 32; at < size; ++at) {
    const auto byte = static_cast<uint8_t>(padded_text.data()[at]);
    found |= (byte < ' ') | (byte == 0xC2) | (static_cast<uint8_t>(byte - 0xE1) < 3);
  }
  return found;
}

// jiwer strips the text, turns runs of white space into one space, and splits at spaces. So a lone
// tab or no-break space stays inside its word.
void split_words(TokenBuffer& buffer) {
  if (may_hold_other_space(buffer.text())) {
    bool after_space = true;
    for (char *at = buffer.data(), *end = at + buffer.text().size(); at < end;) {
      const auto [code, size] = utf8::decode(at);
      const bool space = unicode::is_space(code);
      if (space && (after_space || unicode::is_space(utf8::decode(at + size).code))) {
        std::memset(at, ' ', size);
      }
      after_space = space;
      at += size;
    }
  }
  split<PlainSpaces>(buffer);
}

// Every character but the white space at either end.
void split_characters(TokenBuffer& buffer) {
  strip(buffer);
  const std::string_view text = buffer.text();
  Token* const tokens = buffer.token_room(text.size());
  const uint32_t offset = buffer.offset();
  size_t count = 0;
  for (uint32_t at = 0; at < text.size();) {
    const utf8::Character character = utf8::decode(&text[at]);
    if (character.size > 1 && unicode::is_combining(character.code)) {
      buffer.traits().combining_marks = true;
    }
    tokens[count++] = {offset + at, offset + at + character.size};
    at += character.size;
  }
  buffer.commit_tokens(count);
}

// The same, but a tab, a line break (CRLF too) or a no-break space is a space like any other.
void split_characters_and_spaces(TokenBuffer& buffer) {
  if (may_hold_other_space(buffer.text())) {
    const std::string_view text = buffer.text();
    std::string plain;
    for (size_t at = 0; at < text.size();) {
      const auto [code, size] = utf8::decode(&text[at]);
      if (text.substr(at, 2) != "\r\n")
        plain += unicode::is_space(code) ? " " : text.substr(at, size);
      at += size;
    }
    buffer.replace(plain);
  }
  split_characters(buffer);
}

const RegisterScheme kWords("jiwer", split_words);
const RegisterScheme kCharacters("jiwer-char", split_characters);
const RegisterScheme kSpacesAlike("characters", split_characters_and_spaces);

}  // namespace
}  // namespace fastnlg
