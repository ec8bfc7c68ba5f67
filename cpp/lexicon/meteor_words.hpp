#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lexicon/lists.hpp"
#include "runtime/model.hpp"
#include "text/vocabulary.hpp"

namespace fastnlg {

// The word lists in Meteor 1.5's jar. Its synonyms come from WordNet 3.0, but it has its own rules
// for base forms, and names a synset by an offset that two parts of speech may share.
class MeteorWords : public Model {
 public:
  // The contents of english.words, english.synsets and english.exceptions.
  MeteorWords(std::string_view function_words, std::string_view synsets,
              std::string_view exceptions);

  bool is_function_word(std::string_view word, WordKey key) const {
    return function_words_.find(word, key) != Vocabulary::kAbsent;
  }

  // Appends the synsets of the word and of its base forms.
  void add_synsets(std::string_view word, WordKey key, std::vector<uint32_t>& synsets) const;

 private:
  Vocabulary function_words_;
  Vocabulary words_;
  Lists<uint32_t> synsets_;
  Lists<uint32_t> irregular_bases_;
};

}  // namespace fastnlg
