#include "subwords/word_piece.hpp"

#include <algorithm>
#include <utility>

namespace fastnlg::subwords {

WordPiece::WordPiece(PieceTrie trie, const Settings& settings, uint32_t unknown_id)
    : trie_(std::move(trie)),
      after_prefix_(trie_.find(settings.prefix)),
      max_characters_(settings.max_characters),
      unknown_id_(unknown_id) {}

bool WordPiece::is_too_long(std::string_view word) const {
  if (word.size() <= max_characters_) return false;
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return static_cast<size_t>(std::count_if(word.begin(), word.end(), starts_character)) >
         max_characters_;
}

bool WordPiece::append_pieces(std::string_view word, std::vector<uint32_t>& ids) const {
  for (PieceTrie::Node start = trie_.root(); !word.empty(); start = after_prefix_) {
    const PieceTrie::Match match = trie_.longest(start, word);
    if (match.size == 0) return false;
    ids.push_back(match.id);
    word.remove_prefix(match.size);
  }
  return true;
}

void WordPiece::encode(std::string_view word, std::vector<uint32_t>& ids,
                       UnknownTexts& unknown) const {
  const size_t first = ids.size();
  if (is_too_long(word) || !append_pieces(word, ids)) {
    ids.resize(first);
    ids.push_back(unknown_id_);
  }
  // The word may also spell the unknown token itself.
  for (size_t at = first; at < ids.size(); ++at) {
    if (ids[at] == unknown_id_) unknown.add(word);
  }
}

}  // namespace fastnlg::subwords
