// The shapes that are made of letters. The word lists are what the tokeniser of CoreNLP 3.4.1 was
// seen to treat specially.

#include "text/ptb/shapes.hpp"

namespace fastnlg::ptb {
namespace {

constexpr std::string_view kAbbreviations =
    "al ala apr ariz Ark assn aug Az bancorp bhd bldg blvd bros calif co colo conn corp cos ct dak "
    "dec Del ed.d esq est etc ext feb fla fri ga Ill inc ind intl jan jr jul jun kan kans ky La "
    "ltd "
    "mar Mass md mich minn Miss mo mon mont neb nev nov oct okla Ore Pa penn ph.d plc pte pty rd "
    "rt "
    "sep sept seq sq sr sys tel tenn Tex thu thurs tue tues univ va vt Wash wed wis wisc wyo";
constexpr std::string_view kTitles =
    "adj adm adv alex assoc asst atty attys ave brig capt cf cie cmdr col comdr cpl dept det dr "
    "drs "
    "elec ens ft gen gov govs hon insp invt jos lieut lt maj messrs mfg mlle mme mr mrs ms msgr mt "
    "mtg natl pfc ph pres prof profs pvt rep reps rev sen sens sfc sgt spc st ste supt supts treas "
    "vs wm";
constexpr std::string_view kNumberings = "art ca fig figs no nos op pp prop";
constexpr std::string_view kFirstWords =
    "A About According Additionally After An As At But Earlier He Her Here However If In It Last "
    "Many More Mr. Ms. Now Once One Other Our She Since So Some Such That The Their Then There "
    "These They This We What When While Yet You";
constexpr std::string_view kExtensions =
    "bat bmp c cgi class cpp dll doc docx exe gif gz h htm html jar java jpeg jpg mov mp3 pdf php "
    "pl png ppt ps py sql tar txt wav x xml zip";

// Accents, modifiers and the soft hyphen are part of a plain word, but not of a compound.
bool is_word_letter(char32_t c) {
  return is_letter(c) || c == 0xAD || within(c, 0x2C2, 0x379) || within(c, 0x384, 0x385);
}

Cursor word_letter(Cursor at) {
  if (*at != '&') return at.one(is_word_letter);
  return (at + 1).one(U"aeiouAEIOU").any_word("acute; grave; uml;");
}

Cursor word_character(Cursor at) { return is_digit(*at) ? at + 1 : word_letter(at); }

// What people type for an apostrophe inside a word.
Cursor loose_apostrophe(Cursor at) { return apostrophe(at) | at.one(U"`\u0091‘‛"); }

// A word of the list and a full stop. Most words are ruled out before the list is read.
Cursor dotted(Cursor at, std::string_view list) {
  return at.when(*at.some(is_latin, 2, 7) == '.').any_word(list).one(U".");
}

// ma'am, Hawai'i
Cursor between_vowels(Cursor at) {
  const Cursor end = at.some(is_letter, 2);
  const Cursor rest = loose_apostrophe((end + -1).one(U"aeiouyAEIOUY"));
  return (rest.one(U"aeiou") | rest.one(is_capital)).some(is_letter, 0);
}

Cursor compound_part(Cursor at) {
  return loose_apostrophe(at.one(U"dDoOlL")).some(is_letter_or_digit, 2) |
         at.some(is_letter_or_digit);
}

// Only in ASCII may full stops and commas come before a hyphen, and initials after it.
Cursor ascii_compound(Cursor at) {
  const auto in_part = [](char32_t c) { return is_latin_or_digit(c) || c == 0xAD; };
  const auto in_head = [&](char32_t c) { return in_part(c) || c == '.' || c == ','; };
  const auto tail = [&](Cursor from) {
    return from.one(U"-").some(in_part) | initials(from.one(U"-")).one(U".");
  };
  return tail(at.one(is_latin_or_digit).some(in_head, 0, Cursor::kReach)).repeat(tail);
}

}  // namespace

Cursor apostrophe(Cursor at) { return at.one(U"'\u0092’") | at.word("&apos;"); }

Cursor clitic(Cursor at) { return apostrophe(at).any_word("s m d re ve ll"); }

Cursor negation(Cursor at) { return loose_apostrophe(at.word("n")).word("t"); }

Cursor plain_word(Cursor at) {
  const auto run = [](Cursor from) { return word_letter(from).repeat(word_character); };
  return run(at).repeat([&](Cursor from) { return run(from.one(U".!?")); });
}

Cursor word_with_apostrophe(Cursor at) {
  if (const Cursor rest = apostrophe(at)) {
    return apostrophe(rest.word("n")) | rest.any_word("n em til till cause") |
           rest.one(U"23456789").word("0s");
  }
  if (!loose_apostrophe(at.some(is_letter))) return {};
  const bool prefix = (is_capital(*at) && *at != 'I' && *at != 'Y') || *at == 'n';
  return apostrophe(at.any_word("l d j ol dunkin somethin")) |
         loose_apostrophe((at + 1).when(prefix)).some(is_letter, 2) | between_vowels(at) |
         apostrophe(at.word("cap")).word("n") | apostrophe(at.word("c")).word("est") |
         at.any_word("c'mon cont'd cont'd. e'er ev'ry li'l nat'l nor'easter o'o s'mores");
}

Cursor compound(Cursor at) {
  const auto next_part = [](Cursor from) {
    return compound_part(from.one(U"-_\u058A\u2010\u2011"));
  };
  const auto partner = [](Cursor from) {
    return (from.one(U"+&") | from.word("&amp;")).some(is_capital);
  };
  return compound_part(at).repeat(next_part) | ascii_compound(at) |
         partner(at.some(is_capital)).repeat(partner);
}

Cursor slashed(Cursor at) {
  const auto side = [](Cursor from) {
    return from.some(is_latin_or_digit)
        .repeat([](Cursor c) { return c.one(U"-").some(is_latin); }, 2);
  };
  const auto next_side = [&](Cursor from) { return side(from.maybe(U"\\").one(U"/")); };
  return next_side(side(at)).repeat(next_side, 1);
}

Cursor file_name(Cursor at) {
  const auto part = [](Cursor from) { return word_character(from).repeat(word_character); };
  Cursor best;
  for (Cursor rest = part(at).one(U"."); rest && rest - at < ptrdiff_t{Cursor::kReach};
       rest = part(rest).one(U".")) {
    const Cursor end = rest.when(is_latin(*rest)).any_word(kExtensions);
    best = best | end.when(end.one(is_gap) || end.one(U".?!,"));
  }
  return best;
}

Cursor hashtag(Cursor at) {
  const auto in_name = [](char32_t c) { return is_latin_or_digit(c) || c == '_'; };
  const Cursor name = at.one(U"@");
  return name.when(!is_digit(*name)).some(in_name) | word_letter(at.one(U"#")).repeat(word_letter);
}

Cursor initials(Cursor at) {
  const auto next = [](Cursor from) { return from.one(U".").one(is_latin); };
  // Where a word follows, as in "U.S.Army", its first letter is no initial.
  const Cursor end = next(at.one(is_latin)).repeat(next);
  return end && is_latin(*end) ? (end + -2).when(end - at > 3) : end;
}

Cursor title(Cursor at) {
  return at.one(is_latin).one(U".") | initials(at).one(U".") | dotted(at, kTitles);
}

Cursor abbreviation(Cursor at) { return dotted(at, kAbbreviations); }

Cursor numbering(Cursor at) { return dotted(at, kNumberings); }

Cursor sentence_start(Cursor at) { return (at.any_word(kFirstWords) | markup(at)).one(is_gap); }

}  // namespace fastnlg::ptb
