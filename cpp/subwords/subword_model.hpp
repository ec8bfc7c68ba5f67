#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/large_vector.hpp"
#include "runtime/model.hpp"
#include "subwords/added_tokens.hpp"
#include "subwords/normalizer.hpp"
#include "subwords/piece_trie.hpp"
#include "subwords/pre_tokenizer.hpp"
#include "subwords/unigram.hpp"
#include "subwords/whole_words.hpp"
#include "subwords/word_piece.hpp"

namespace fastnlg {

// One thread's buffers for SubwordModel::encode, and the unknown tokens of its latest call.
class SubwordScratch {
 public:
  // The normalised text of the index-th unknown_id() that the latest call appended.
  std::string_view unknown_text(size_t index) const { return unknown_[index]; }

 private:
  friend class SubwordModel;

  subwords::UnknownTexts unknown_;
  subwords::Normalizer::Buffers normalized_;
  subwords::Words words_;
  std::string part_;
  size_t parts_ = 0;
  subwords::Unigram::Lattice lattice_;
};

// A WordPiece or Unigram tokeniser that gives the ids of Hugging Face's `tokenizers`, with no
// special tokens, truncation or padding. It is immutable, so threads may share it.
//
// The stages are those of tokenizer.json: added tokens are cut out of the text, the rest is
// normalised and split into words, and the model splits each word into pieces.
class SubwordModel : public Model {
 public:
  using Scratch = SubwordScratch;

  struct Definition {
    std::string pieces;  // In the order of their ids, each followed by kTokenEnd.
    size_t model_size;   // Pieces from this id on are only added tokens.
    uint32_t unknown_id;
    std::optional<subwords::WordPiece::Settings> word_piece;  // Without it, the model is Unigram.
    LargeVector<double> scores;                               // Unigram's, one for each piece.
    std::vector<subwords::Normalizer::Step> normalizer;
    subwords::PreTokenizer pre_tokenizer;
    std::vector<subwords::AddedToken> added_tokens;
  };

  // What is slow to derive from a definition, and so is saved with it.
  struct Index {
    subwords::PieceTrie trie;
    std::vector<uint32_t> whole_word_ids;
  };

  // Builds the index if it is absent. Throws std::invalid_argument if either argument is unsound.
  SubwordModel(Definition definition, std::optional<Index> index);

  // Appends the text's ids. The text must be well-formed UTF-8, so it cannot hold kTokenEnd. It
  // may hold lone surrogates, and needs no padding.
  void encode(std::string_view utf8, std::vector<uint32_t>& ids, Scratch& scratch) const;

  size_t size() const { return starts_.size() - 1; }
  uint32_t unknown_id() const { return unknown_id_; }

  // As tokenizer.json spells it, with its "##" or its U+2581.
  std::string_view piece(uint32_t id) const {
    return {pieces_.data() + starts_[id], size_t{starts_[id + 1] - starts_[id] - 1}};
  }

  // True of an added token, of a WordPiece without "##", and of a Unigram piece that starts with
  // U+2581. The unknown token is a whole word in WordPiece, and never starts one in Unigram.
  bool starts_word(uint32_t id) const { return starts_word_[id]; }

  const subwords::PieceTrie& trie() const;
  const std::vector<uint32_t>& whole_word_ids() const { return whole_words_.ids(); }

 private:
  void encode_words(std::string_view normalized, std::vector<uint32_t>& ids,
                    Scratch& scratch) const;
  void encode_word(std::string_view word, std::vector<uint32_t>& ids, Scratch& scratch) const;
  void set_added_tokens(const std::vector<subwords::AddedToken>& tokens);
  std::vector<uint32_t> find_whole_words() const;
  void set_whole_words(std::vector<uint32_t> ids);
  std::string_view word_of(uint32_t id) const;

  std::string pieces_;
  std::vector<uint32_t> starts_;
  std::vector<uint8_t> starts_word_;
  uint32_t unknown_id_;
  subwords::Normalizer normalizer_;
  subwords::PreTokenizer pre_tokenizer_;
  subwords::AddedTokens raw_tokens_, normalized_tokens_;
  std::optional<subwords::WordPiece> word_piece_;
  std::optional<subwords::Unigram> unigram_;
  subwords::WholeWords whole_words_;
};

}  // namespace fastnlg
