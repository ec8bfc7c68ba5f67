#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "lexicon/paraphrase_table.hpp"

namespace fastnlg {

// Reads a paraphrase table in pieces. In Meteor's format an entry is three lines: a probability, a
// phrase and its paraphrase. In TER-Plus's it is one, "0.15 <p>a phrase</p> <p>a paraphrase</p>",
// and a second number adds the reverse entry. Anything else throws std::invalid_argument.
class ParaphraseReader {
 public:
  void feed(std::string_view piece);
  std::shared_ptr<ParaphraseTable> finish();

 private:
  enum class Expected { probability, phrase, paraphrase };

  void read_line(std::string_view line);
  void read_tagged(std::string_view line);
  float read_probability(std::string_view field) const;
  uint64_t phrase_id(std::string_view phrase);
  void add(uint64_t phrase, uint64_t paraphrase, float probability);
  [[noreturn]] void fail(const std::string& cause) const;

  std::string unfinished_;
  size_t line_number_ = 0;
  Expected expected_ = Expected::probability;
  float probability_ = 0;
  std::string phrase_line_;
  uint64_t phrase_ = 0;
  ParaphraseTable::Entries entries_;
};

}  // namespace fastnlg
