#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "subwords/piece_trie.hpp"
#include "subwords/unknown_texts.hpp"

namespace fastnlg::subwords {

// BERT's model (Devlin et al., 2019). It takes the longest piece at each step, so "unaffable"
// becomes "un", "##aff", "##able". If a step finds no piece, the whole word is unknown.
class WordPiece {
 public:
  struct Settings {
    std::string prefix;     // Of the pieces that continue a word.
    size_t max_characters;  // A longer word is unknown.
  };

  WordPiece(PieceTrie trie, const Settings& settings, uint32_t unknown_id);

  void encode(std::string_view word, std::vector<uint32_t>& ids, UnknownTexts& unknown) const;

  const PieceTrie& trie() const { return trie_; }

 private:
  bool is_too_long(std::string_view word) const;
  bool append_pieces(std::string_view word, std::vector<uint32_t>& ids) const;

  PieceTrie trie_;
  PieceTrie::Node after_prefix_;
  size_t max_characters_;
  uint32_t unknown_id_;
};

}  // namespace fastnlg::subwords
