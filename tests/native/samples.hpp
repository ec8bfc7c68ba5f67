#pragma once

#include <iterator>
#include <random>
#include <string>

#include "engine/corpus.hpp"

namespace fastnlg {

// Seeded text that is the same everywhere. Only the generator is fixed by the standard, not the
// distributions, nor the order in which arguments are evaluated.
class Samples {
 public:
  size_t below(size_t limit) { return generator_() % limit; }

  // What the tokenisers' rules turn on, and characters of every size.
  std::string awkward_text() {
    static const char* const kPieces[] = {"a",
                                          "B",
                                          " ",
                                          " ",
                                          "9",
                                          "3.5",
                                          ".",
                                          ",",
                                          "-",
                                          "'s ",
                                          "\"",
                                          "$",
                                          "(",
                                          "!",
                                          "/",
                                          "\t",
                                          "\n",
                                          "\x7F",
                                          "&amp;",
                                          "<skipped>",
                                          "-\n",
                                          "Mr. ",
                                          "can't",
                                          "generalizations ",
                                          "é",
                                          "É",
                                          "ß",
                                          "\u00A0",
                                          "«",
                                          "½",
                                          "Ж",
                                          "Σ",
                                          "İ",
                                          "\u0301",
                                          "\u2009",
                                          "—",
                                          "…",
                                          "€",
                                          "。",
                                          "渡",
                                          "の",
                                          "ก้",
                                          "٣",
                                          "😀",
                                          "𠀀",
                                          "𐐀",
                                          "aaaaaaaaaaaaaaa"};
    std::string text;
    for (size_t left = length(); left > 0; --left) text += kPieces[below(std::size(kPieces))];
    return text;
  }

  // Over so few words that n-grams repeat.
  std::string sentence(size_t vocabulary) {
    static const char* const kWords[] = {
        "the",   "car",   "ablaze", "on",   "fire",   "cars", "running",    "runs",
        "geese", "goose", "marée",  "渡轮", "прилив", ".\n",  "automobile", "lighthouse-keeper's"};
    std::string text;
    for (size_t left = length(); left > 0; --left) text.append(kWords[below(vocabulary)]) += ' ';
    return text;
  }

  Corpus corpus(size_t segments) {
    Corpus corpus;
    corpus.reference_starts = {0};
    for (size_t segment = 0; segment < segments; ++segment) {
      const size_t vocabulary = 2 + below(15);
      const auto add = [&](Texts& texts) {
        texts.own(segment % 8 == 7 ? awkward_text() : sentence(vocabulary), Text::Encoding::utf8);
      };
      add(*corpus.hypotheses);
      add(*corpus.sources);
      for (size_t left = 1 + below(3); left > 0; --left) add(*corpus.references);
      corpus.reference_starts.push_back(corpus.references->size());
    }
    return corpus;
  }

 private:
  size_t length() {
    constexpr size_t kLengths[] = {0, 1, 2, 3, 5, 9, 12, 20, 30, 40, 63, 64, 65, 129};
    return kLengths[below(std::size(kLengths))];
  }

  std::mt19937 generator_;
};

}  // namespace fastnlg
