#pragma once

#include <string>
#include <string_view>

namespace fastnlg::subwords {

// BertNormalizer's four stages, which apply in this order.
struct BertNormalizer {
  bool clean;           // Removes control characters, and turns white space into spaces.
  bool pad_ideographs;  // Puts a space on each side of a Chinese character.
  bool strip_accents;   // Decomposes the text, as NFD does, and removes non-spacing marks.
  bool lowercase;

  void apply(std::string_view text, std::string& out) const;
};

}  // namespace fastnlg::subwords
