#include "lexicon/paraphrase_reader.hpp"

#include <cfloat>
#include <stdexcept>

#include "lexicon/fields.hpp"
#include "text/number.hpp"

namespace fastnlg {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF", kOpen = "<p>", kClose = "</p>";

}  // namespace

void ParaphraseReader::feed(std::string_view piece) {
  const size_t whole = piece.rfind('\n') + 1;
  if (whole > 0) {
    unfinished_.append(piece.substr(0, whole));
    std::string_view lines = unfinished_;
    if (line_number_ == 0 && lines.substr(0, 3) == kByteOrderMark) lines.remove_prefix(3);
    while (!lines.empty()) read_line(take_line(lines));
    unfinished_.clear();
  }
  unfinished_.append(piece.substr(whole));
}

std::shared_ptr<ParaphraseTable> ParaphraseReader::finish() {
  if (!unfinished_.empty()) feed("\n");
  if (expected_ != Expected::probability) fail("the last entry is cut short");
  if (entries_.empty()) fail("there are no entries");
  return std::make_shared<ParaphraseTable>(phrases_, entries_);
}

void ParaphraseReader::read_line(std::string_view line) {
  ++line_number_;
  if (expected_ == Expected::phrase) {
    // Tables are sorted, so this is mostly the phrase before.
    if (phrase_ == Vocabulary::kAbsent || phrases_.word(phrase_) != line) phrase_ = phrase_id(line);
    if (phrase_ == Vocabulary::kAbsent) fail("expected a phrase");
    expected_ = Expected::paraphrase;
  } else if (expected_ == Expected::paraphrase) {
    const uint32_t paraphrase = phrase_id(line);
    if (paraphrase == Vocabulary::kAbsent) fail("expected a paraphrase");
    entries_.push_back({phrase_, {paraphrase, probability_}});
    expected_ = Expected::probability;
  } else if (line.find(kOpen) != line.npos) {
    read_tagged(line);
  } else if (const std::string_view field = take_field(line); !field.empty()) {
    probability_ = read_probability(field);
    if (!take_field(line).empty()) fail("expected a number alone, or phrases in <p> and </p>");
    expected_ = Expected::phrase;
  }
}

// As TER-Plus, this drops an entry with a blank phrase or with one phrase twice.
void ParaphraseReader::read_tagged(std::string_view line) {
  std::string_view numbers = line.substr(0, line.find(kOpen));
  const auto take_phrase = [&] {
    const size_t open = line.find(kOpen), close = line.find(kClose, open);
    if (close == line.npos) fail("expected two phrases, each in <p> and </p>");
    const std::string_view phrase = line.substr(0, close).substr(open + kOpen.size());
    line.remove_prefix(close);
    return phrase_id(phrase);
  };
  const uint32_t first = take_phrase(), second = take_phrase();
  const float forward = read_probability(take_field(numbers));
  if (first == second || first == Vocabulary::kAbsent || second == Vocabulary::kAbsent) return;
  entries_.push_back({first, {second, forward}});
  if (const std::string_view field = take_field(numbers); !field.empty()) {
    entries_.push_back({second, {first, read_probability(field)}});
  }
}

float ParaphraseReader::read_probability(std::string_view field) const {
  const std::optional<double> value = parse_number(field);
  if (!value || !(*value >= 0 && *value <= FLT_MAX)) fail("expected a probability");
  return static_cast<float>(*value);
}

// Phrases are kept with single spaces, and most come that way. A blank one is kAbsent.
uint32_t ParaphraseReader::phrase_id(std::string_view phrase) {
  if (const uint32_t id = phrases_.find(phrase); id != Vocabulary::kAbsent) return id;
  std::string spaced;
  for (std::string_view word; !(word = take_field(phrase)).empty();) {
    spaced.append(spaced.empty() ? "" : " ").append(word);
  }
  return spaced.empty() ? Vocabulary::kAbsent : phrases_.add(spaced);
}

void ParaphraseReader::fail(const std::string& cause) const {
  throw std::invalid_argument("line " + std::to_string(line_number_) + ": " + cause);
}

}  // namespace fastnlg
