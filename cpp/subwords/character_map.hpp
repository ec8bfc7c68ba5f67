#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fastnlg::subwords {

// The most bytes that a normaliser may put in place of a match.
constexpr size_t kMaxReplacementSize = 64;

// SentencePiece's precompiled rules, most often NFKC with a few changes, as `tokenizers` applies
// them. A grapheme cluster of under 6 bytes is replaced as a whole by the shortest rule that starts
// it, even if that loses its accents. In other clusters each character is looked up alone.
class CharacterMap {
 public:
  // The bytes are the size of a trie in the layout of the Darts-clone library, that trie, and the
  // replacements, each ended by a zero. Throws std::invalid_argument if they are damaged.
  explicit CharacterMap(std::string_view precompiled);

  void apply(std::string_view text, std::string& out) const;

 private:
  bool is_sound() const;
  std::optional<std::string_view> replacement(std::string_view text) const;

  std::vector<uint32_t> units_;
  std::string replacements_;
  bool keeps_ascii_ = true;  // No rule replaces a printable ASCII character that stands alone.
};

}  // namespace fastnlg::subwords
