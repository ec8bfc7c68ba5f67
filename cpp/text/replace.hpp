#pragma once

#include <string>
#include <string_view>

namespace fastnlg {

// Python's str.replace.
inline std::string replace_all(std::string_view text, std::string_view old,
                               std::string_view replacement) {
  std::string result;
  for (size_t at; (at = text.find(old)) != text.npos; text.remove_prefix(at + old.size())) {
    result.append(text.substr(0, at)).append(replacement);
  }
  return result.append(text);
}

}  // namespace fastnlg
