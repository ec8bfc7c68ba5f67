// What Meteor 1.5 does to English under -norm: a tokeniser after that of Moses, then lower case.

#include <algorithm>
#include <iterator>
#include <string>
#include <string_view>

#include "text/lowercase.hpp"
#include "text/split.hpp"
#include "text/tokenizer.hpp"

namespace fastnlg {
namespace {

using unicode::is_ascii_digit;

// Latin and Cyrillic. Any other letter is a token of its own.
bool is_letter(char32_t c) {
  if (c < 0xC0) return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
  return (c <= 0x17E && c != 0xD7 && c != 0xF7) || (c >= 0x400 && c <= 0x527) ||
         (c >= 0x1D00 && c <= 0x1D7F) || (c >= 0xA640 && c <= 0xA66E) ||
         (c >= 0xA67E && c <= 0xA697);
}
bool is_alphanumeric(char32_t c) { return is_letter(c) || is_ascii_digit(c); }
bool is_alphanumeric_or_dot(char32_t c) { return is_alphanumeric(c) || c == '.'; }
bool is_s(char32_t c) { return c == 's'; }
bool is_blank(char32_t c) { return c == ' ' || (c >= 9 && c <= 13 && c != '\v'); }

template <bool (*test)(char32_t)>
bool is_not(char32_t c) {
  return !test(c);
}

// The abbreviations whose full stop Moses keeps, each between spaces.
constexpr std::string_view kAbbreviations =
    " Adj Adm Adv Asst Bart Bldg Brig Bros Capt Cmdr Col Comdr Con Corp Cpl DR Dr Drs Ens Gen Gov"
    " Hon Hosp Hr Insp Lt MM MR MRS MS Maj Messrs Mlle Mme Mr Mrs Ms Msgr Nos Nr Op Ord Pfc Ph Prof"
    " Pvt Rep Reps Res Rev Rt Sen Sens Sfc Sgt Sr St Supt Surg rev v vs ";
constexpr std::string_view kAbbreviationsBeforeNumbers = " Art No pp ";

bool is_listed(std::string_view word, std::string_view list) {
  for (size_t at = 0; (at = list.find(word, at + 1)) != list.npos;) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

// A space on each side of symbols and of runs of dots, and one form for each quote and dash.
std::string isolate_symbols(std::string_view text) {
  std::string out = " ";
  out.reserve(text.size() + 32);
  for (size_t at = 0, size; at < text.size(); at += size) {
    const char32_t c = utf8::decode(&text[at]).code;
    size =
        c == '.' ? std::min(text.find_first_not_of('.', at), text.size()) - at : utf8::size_of(c);
    if (c == '`' || c == U'‘' || c == U'’') {
      out += '\'';
    } else if (c == U'“' || c == U'”') {
      out += " \" ";
    } else if (c == U'–') {
      out += " - ";
    } else if (size == 1 && (is_alphanumeric_or_dot(c) || c == ' ' || (c >= 9 && c <= 13) ||
                             c == ',' || c == '-' || c == '\'')) {
      out += text[at];
    } else {
      const std::string_view margin = is_letter(c) ? "" : " ";
      out.append(margin).append(text.substr(at, size)).append(margin);
    }
  }
  return out += ' ';
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string out;
  size_t copied = 0;
  for (size_t at; (at = text.find(from, copied)) != text.npos; copied = at + from.size()) {
    out.append(text, copied, at - copied).append(to);
  }
  if (copied > 0) text = out.append(text, copied);
}

// Replaces `mark` where its neighbours pass the tests. As in the regular expressions that this
// stands for, one character cannot be the neighbour in two replacements: "a-b-c" gives "a b-c".
void replace_between(std::string& text, bool (*before)(char32_t), char mark,
                     bool (*after)(char32_t), std::string_view replacement) {
  std::string out;
  size_t copied = 0;
  for (size_t at = 0; (at = text.find(mark, at + 1)) != text.npos;) {
    const utf8::Character next = utf8::decode(&text[at + 1]);
    if (!before(utf8::decode(utf8::previous(&text[at])).code) || !after(next.code)) continue;
    out.append(text, copied, at - copied).append(replacement);
    copied = at + 1;
    at += next.size + 1;
  }
  if (copied > 0) text = out.append(text, copied);
}

// "U.S." loses its dots; "Mr." keeps its own, as does any word before one in lower case.
void append_word(std::string_view word, char next, std::string& out) {
  const std::string_view body = word.substr(0, word.size() - 1);
  if (word.back() != '.' || word.find_first_not_of('.') == word.npos) {
    out += word;
    return;
  }
  bool has_letter = false;
  for (size_t at = 0; at < body.size(); at += utf8::decode(&body[at]).size) {
    has_letter = has_letter || is_letter(utf8::decode(&body[at]).code);
  }
  if (has_letter && body.find('.') != body.npos) {
    std::remove_copy(body.begin(), body.end(), std::back_inserter(out), '.');
    return;
  }
  const bool attached = (next >= 'a' && next <= 'z') || is_listed(body, kAbbreviations) ||
                        (body.size() == 1 && body[0] >= 'A' && body[0] <= 'Z') ||
                        (is_ascii_digit(next) && is_listed(body, kAbbreviationsBeforeNumbers));
  out.append(body).append(attached ? "." : " .");
}

std::string settle_full_stops(std::string_view text) {
  std::string out;
  out.reserve(text.size() + 8);
  const char* const end = text.data() + text.size();
  for (const char* word = std::find_if_not(text.data(), end, is_blank); word < end;) {
    const char* word_end = std::find_if(word, end, is_blank);
    const char* next = std::find_if_not(word_end, end, is_blank);
    append_word({word, static_cast<size_t>(word_end - word)}, next < end ? *next : ' ', out);
    out += ' ';
    word = next;
  }
  return out;
}

struct Spaces : BasicRules {
  static constexpr bool kWordsAboveAscii = true;
  static Role role(char32_t c) {
    const bool space = c == ' ' || c == 0xA0 || (c >= 0x2000 && c <= 0x200A) || c == 0x202F ||
                       c == 0x205F || c == 0x3000;
    return space ? Role::space : Role::word;
  }
};

// Java's String.trim takes control characters too, and here the wide spaces count as spaces.
void trim(TokenBuffer& buffer) {
  const auto dropped = [](const char* at) {
    const char32_t c = utf8::decode(at).code;
    return c < ' ' || Spaces::role(c) == Role::space;
  };
  const char *const start = buffer.data(), *begin = start, *end = start + buffer.text().size();
  while (begin < end && dropped(begin)) begin += utf8::decode(begin).size;
  while (begin < end && dropped(utf8::previous(end))) end = utf8::previous(end);
  buffer.trim(static_cast<size_t>(begin - start), static_cast<size_t>(end - start));
}

// The jar also trims each text as it reads it.
std::string_view trimmed(std::string_view text) {
  while (!text.empty() && static_cast<uint8_t>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<uint8_t>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

void tokenize_as_meteor(TokenBuffer& buffer) {
  std::string text = isolate_symbols(trimmed(buffer.text()));
  replace_between(text, is_not<is_ascii_digit>, ',', is_not<is_ascii_digit>, " , ");
  replace_between(text, is_ascii_digit, ',', is_not<is_ascii_digit>, " , ");
  replace_between(text, is_not<is_ascii_digit>, ',', is_ascii_digit, " , ");
  replace_all(text, "''", " \" ");
  replace_all(text, "--", "-");
  replace_between(text, is_alphanumeric_or_dot, '-', is_alphanumeric, " ");
  replace_between(text, is_not<is_letter>, '\'', is_not<is_letter>, " ' ");
  replace_between(text, is_not<is_alphanumeric>, '\'', is_letter, " ' ");
  replace_between(text, is_letter, '\'', is_not<is_letter>, " ' ");
  replace_between(text, is_letter, '\'', is_letter, " '");
  replace_between(text, is_ascii_digit, '\'', is_s, " '");
  buffer.replace(settle_full_stops(text));
  trim(buffer);
  lowercase(buffer);
  split<Spaces>(buffer);
}

const RegisterScheme kScheme("meteor", tokenize_as_meteor);
const RegisterAutomatic kAutomatic("meteor", "unspaced-lower");

}  // namespace
}  // namespace fastnlg
