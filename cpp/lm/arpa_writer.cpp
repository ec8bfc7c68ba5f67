#include "lm/arpa_writer.hpp"

#include <charconv>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/parallel.hpp"

namespace fastnlg {
namespace {

void check_words(const Vocabulary& vocabulary) {
  for (uint32_t id = 0; id < vocabulary.size(); ++id) {
    const std::string_view word = vocabulary.word(id);
    if (word.empty() || word.find_first_of(" \t\r\n") != word.npos) {
      throw std::invalid_argument(
          "the model has a word that is empty or holds white space, which ARPA cannot express; "
          "save it under a name that does not end in .arpa");
    }
  }
}

void append_number(std::string& text, float value) {
  char digits[32];
  text.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr - digits);
}

void append_line(std::string& text, const Ngrams& ngrams, size_t n, size_t number) {
  const Weights weights = ngrams.levels[n - 1].weights[number];
  append_number(text, weights.log10_prob);
  text += '\t';
  for (size_t left = n; left > 1; --left) {
    const NgramKey key = ngrams.levels[left - 1].keys[number];
    text.append(ngrams.vocabulary.word(key.word)) += ' ';
    number = key.suffix;
  }
  text.append(ngrams.vocabulary.word(static_cast<uint32_t>(number)));
  if (n < ngrams.levels.size()) append_number(text += '\t', weights.backoff + 0.0f);  // No -0.
  text += '\n';
}

}  // namespace

void write_arpa(const Ngrams& ngrams, size_t threads,
                const std::function<void(std::string_view)>& write) {
  constexpr size_t kPieceLines = 4096, kRoundLines = 32 * kPieceLines;
  check_words(ngrams.vocabulary);
  write("\\data\\\n");
  for (size_t n = 1; n <= ngrams.levels.size(); ++n) {
    write("ngram " + std::to_string(n) + "=" + std::to_string(ngrams.levels[n - 1].weights.size()) +
          "\n");
  }
  std::vector<std::string> pieces(kRoundLines / kPieceLines);
  for (size_t n = 1; n <= ngrams.levels.size(); ++n) {
    write("\n\\" + std::to_string(n) + "-grams:\n");
    const size_t count = ngrams.levels[n - 1].weights.size();
    for (size_t first = 0; first < count; first += kRoundLines) {
      const size_t lines = std::min(kRoundLines, count - first);
      parallel_for(lines, kPieceLines, threads, [&](size_t begin, size_t end, size_t) {
        std::string text = std::move(pieces[begin / kPieceLines]);
        text.clear();
        for (size_t i = begin; i < end; ++i) append_line(text, ngrams, n, first + i);
        pieces[begin / kPieceLines] = std::move(text);
      });
      for (size_t begin = 0; begin < lines; begin += kPieceLines)
        write(pieces[begin / kPieceLines]);
    }
  }
  write("\n\\end\\\n");
}

}  // namespace fastnlg
