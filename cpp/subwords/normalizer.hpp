#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "subwords/bert_normalizer.hpp"
#include "subwords/character_map.hpp"

namespace fastnlg::subwords {

// Removes white space from the ends of the text.
struct Strip {
  bool left, right;

  void apply(std::string_view text, std::string& out) const;
};

// Replaces each occurrence of a string.
class Replace {
 public:
  // With `greedy`, a match also takes all repeats of its last byte: "  " then stands for " {2,}".
  Replace(std::string pattern, bool greedy, std::string content);

  void apply(std::string_view text, std::string& out) const;

 private:
  std::string pattern_, content_;
  bool greedy_;
};

// The "normalizer" of tokenizer.json: steps that each rewrite the whole text.
class Normalizer {
 public:
  using Step = std::variant<BertNormalizer, CharacterMap, Strip, Replace>;
  using Buffers = std::array<std::string, 2>;

  explicit Normalizer(std::vector<Step> steps);

  // The result is the text itself, or lies in the buffers.
  std::string_view apply(std::string_view text, Buffers& buffers) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace fastnlg::subwords
