#pragma once

#include <string>
#include <string_view>

namespace fastnlg {

// The start of some text from a file, in quotes and safe to show in a message.
inline std::string quote(std::string_view text) {
  constexpr size_t kShown = 40;
  std::string shown = "'";
  for (const char byte : text.substr(0, kShown)) {
    if (byte >= ' ' && byte <= '~') {
      shown += byte;
    } else {
      const char* hex = "0123456789abcdef";
      shown += {'\\', 'x', hex[byte >> 4 & 15], hex[byte & 15]};
    }
  }
  return shown + (text.size() > kShown ? "...'" : "'");
}

}  // namespace fastnlg
