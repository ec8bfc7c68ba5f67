// The shapes that are not words: numbers, addresses, markup, smileys and symbols.

#include <algorithm>
#include <iterator>

#include "text/ptb/shapes.hpp"

namespace fastnlg::ptb {
namespace {

// The characters above ASCII that stand alone as tokens. Other symbols, such as emoji, are dropped.
constexpr char32_t kSymbolRanges[][2] = {
    {0x80, 0x80},     {0xA1, 0xA9},     {0xAC, 0xAC},     {0xAE, 0xB4},     {0xB6, 0xB9},
    {0xBC, 0xBF},     {0xD7, 0xD7},     {0xF7, 0xF7},     {0x37E, 0x37E},   {0x387, 0x387},
    {0x589, 0x589},   {0x5BE, 0x5C6},   {0x5F3, 0x5F4},   {0x600, 0x603},   {0x606, 0x60C},
    {0x61B, 0x61B},   {0x61E, 0x61F},   {0x66A, 0x66A},   {0x66D, 0x66D},   {0x6D4, 0x6D4},
    {0x700, 0x70D},   {0x7F6, 0x7F8},   {0x964, 0x965},   {0xE3F, 0xE3F},   {0xE4F, 0xE4F},
    {0x1FBD, 0x1FBD}, {0x2016, 0x2017}, {0x2020, 0x2023}, {0x2030, 0x2038}, {0x203B, 0x203B},
    {0x203E, 0x2042}, {0x2044, 0x2044}, {0x207A, 0x207E}, {0x208A, 0x208E}, {0x20A0, 0x20A0},
    {0x20A4, 0x20A4}, {0x20AC, 0x20AC}, {0x2100, 0x214F}, {0x2153, 0x215E}, {0x2190, 0x2BFF},
    {0x3001, 0x3002}, {0x3012, 0x3012}, {0x30FB, 0x30FB}, {0xFF01, 0xFF65}, {0xFFE0, 0xFFE1},
    {0xFFE5, 0xFFE6}};

bool is_symbol(char32_t c) {
  if (c < 0x80) return within(c, '!', '~');
  return std::any_of(std::begin(kSymbolRanges), std::end(kSymbolRanges),
                     [c](const auto& range) { return within(c, range[0], range[1]); });
}

Cursor digits(Cursor at, size_t least, size_t most) { return at.some(is_digit, least, most); }

// The class of all characters but white space and these.
auto all_but(std::u32string_view excluded) {
  return [excluded](char32_t c) {
    return c != ' ' && c != '\t' && c != '\n' && excluded.find(c) == excluded.npos;
  };
}

// At least two characters, without the punctuation that follows an address in a sentence.
Cursor path(Cursor at) {
  Cursor end = at.some(all_but(U"\"<>|(){}"), 2);
  while (end && end - at >= 2 && (end + -1).one(U".!?,-")) end = end + -1;
  return end.when(end && end - at >= 2);
}

// Names joined by full stops, up to the last one that `ending` accepts, and any path.
template <class Class, class Ending>
Cursor site(Cursor at, Class in_name, Ending ending) {
  const auto name = [&](Cursor from) { return from.some(in_name, 1, Cursor::kReach).one(U"."); };
  Cursor best;
  for (Cursor rest = name(at); rest && rest - at < ptrdiff_t{Cursor::kReach}; rest = name(rest)) {
    best = best | ending(rest) | path(ending(rest).one(U"/"));
  }
  return best;
}

Cursor email(Cursor at) {
  const Cursor start = (at.word("&lt;") | at.maybe(U"<")).one(is_latin_or_digit);
  const Cursor end = start.some(all_but(U"\"<>|(){}\u00A0"), 0, Cursor::kReach);
  const auto name = [](Cursor from) { return from.some(all_but(U"\"<>|(){}.\u00A0")); };
  Cursor best;
  for (Cursor sign = start; sign && sign - end < 0; sign = sign + 1) {
    if (*sign != '@') continue;
    best = best | name(sign + 1).repeat([&](Cursor from) { return name(from.one(U".")); });
  }
  return best.maybe(U">");
}

}  // namespace

Cursor number(Cursor at) {
  const auto group = [](Cursor from) { return from.one(U".:,\u00AD\u066B\u066C").some(is_digit); };
  const Cursor unsigned_part = at.maybe(U"+-");
  const Cursor decimal = (unsigned_part.some(is_digit) | group(unsigned_part)).repeat(group);

  const auto date_part = [](Cursor from) { return digits(from, 1, 2).one(U"-/"); };
  const auto fraction = [](Cursor from) {
    return digits(digits(from, 1, 4).maybe(U"\\").one(U"/\u2044"), 1, 4);
  };
  const Cursor small = at.maybe(U"⁺⁻₊₋");
  return decimal | digits(date_part(date_part(at)), 2, 4) | fraction(at) |
         fraction(digits(at, 1, 4).one(U"- \u00A0")) | small.some(U"⁰¹²³⁴⁵⁶⁷⁸⁹") |
         small.some(U"₀₁₂₃₄₅₆₇₈₉");
}

Cursor phone_number(Cursor at) {
  constexpr std::u32string_view kSeparators = U"- \u00A0";
  const auto local = [&](Cursor from) {
    return digits(digits(from, 3, 4).one(kSeparators), 3, 5) | digits(from, 6, 9);
  };
  const auto code = [&](Cursor from) { return digits(from, 2, 4).one(kSeparators); };
  const auto dotted = [](Cursor from) {
    return digits(digits(digits(from, 2, 4).one(U"."), 3, 4).one(U"."), 3, 5);
  };
  const Cursor first = at.some(U"+", 0, 2);
  return local(digits(at.one(U"("), 2, 3).one(U")").maybe(U" \u00A0")) | local(code(first)) |
         local(code(code(first))) | dotted(at) | dotted(digits(first, 2, 4).one(U"."));
}

Cursor address(Cursor at) {
  // Without "www.", a name has nothing from ',' to '_' in ASCII: no capital, digit or hyphen.
  const auto in_bare_name = [other = all_but(U"\"`'|!(){}$")](char32_t c) {
    return !within(c, ',', '_') && other(c);
  };
  return path(at.word("http").maybe(U"sS").word("://")) |
         site(at.word("www."), all_but(U"\"<>|.!?(){},"),
              [](Cursor from) { return from.some(is_latin, 2, 4); }) |
         site(at, in_bare_name, [](Cursor from) { return from.any_word("com edu net org"); }) |
         email(at);
}

Cursor markup(Cursor at) {
  const Cursor inside = at.one(U"<");
  if (!inside) return {};
  const auto name = [](Cursor from) {
    const auto in_name = [](char32_t c) {
      return is_latin_or_digit(c) || c == '_' || c == ':' || c == '.' || c == '-';
    };
    return from.one(is_latin).some(in_name, 0);
  };
  const auto up_to = [](Cursor from, char32_t last) {
    const auto before = [last](char32_t c) { return c != last && c != '\n'; };
    return from.some(before, 0, 8 * Cursor::kReach).one([last](char32_t c) { return c == last; });
  };
  const auto attribute = [&](Cursor from) {
    const Cursor key = name(from.some(U" "));
    const Cursor quote = key.some(U" ", 0).one(U"=").some(U" ", 0);
    return key | up_to(quote.one(U"'\""), *quote);
  };
  const Cursor opening = name(inside).repeat(attribute).some(U" ", 0).maybe(U"/");
  const Cursor special = inside.one(U"!?");
  return (opening | name(inside.one(U"/"))).some(U" ", 0).one(U">") |
         up_to(special.one(is_latin) | special.one(U"-"), '>');
}

Cursor smiley(Cursor at) {
  return at.maybe(U"<>").one(U":;=").maybe(U"-o*'").one(U"()DPdpO\\{@|[]");
}

Cursor upright_smiley(Cursor at) {
  constexpr std::u32string_view kEyes = U"-^x=~<>'";
  const Cursor left = at.one(U"(").one(kEyes);
  return at.one(kEyes).one(U"_").one(kEyes) | left.one(kEyes).one(U")") |
         left.one(U"_.-").one(kEyes).one(U")");
}

Cursor symbol(Cursor at) {
  const Cursor run = at.some(U"-") | at.some(U"@") | at.some(U"#") | at.some(U"_") | at.some(U"*") |
                     at.some(U"?!") | at.some(U".", 3, 5) | at.some(U"<", 2, 2) |
                     at.some(U">", 2, 2);
  const auto star = [](Cursor from) { return from.word("\\*"); };
  return run | star(at).repeat(star, 2) | at.one(is_symbol);
}

}  // namespace fastnlg::ptb
