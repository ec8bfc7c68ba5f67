#pragma once

#include "text/ptb/cursor.hpp"

// The shapes of token that Stanford's tokeniser knows. Each function returns the end of the longest
// token of its shape that starts at `at`, or failure.
namespace fastnlg::ptb {

// words.cpp
Cursor apostrophe(Cursor at);
Cursor clitic(Cursor at);                // 's, 're
Cursor negation(Cursor at);              // n't
Cursor plain_word(Cursor at);            // Letters, then digits too; "a.b" and "a?b" stay whole.
Cursor word_with_apostrophe(Cursor at);  // ma'am, 'em, '90s
Cursor compound(Cursor at);              // well-known, 1.5-inch, o'clock, AT&T
Cursor slashed(Cursor at);               // and/or
Cursor file_name(Cursor at);
Cursor hashtag(Cursor at);
Cursor initials(Cursor at);        // U.S, without the last full stop.
Cursor title(Cursor at);           // Mr., which a name follows.
Cursor abbreviation(Cursor at);    // etc., which may end a sentence.
Cursor numbering(Cursor at);       // fig., which is an abbreviation only before a number.
Cursor sentence_start(Cursor at);  // A common first word, and the space after it.

// figures.cpp
Cursor number(Cursor at);  // Dates and fractions too.
Cursor phone_number(Cursor at);
Cursor address(Cursor at);  // Of the web or of e-mail.
Cursor markup(Cursor at);
Cursor smiley(Cursor at);          // :-)
Cursor upright_smiley(Cursor at);  // ^_^
Cursor symbol(Cursor at);          // Punctuation too.

}  // namespace fastnlg::ptb
