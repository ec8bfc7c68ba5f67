#pragma once

#include "text/split.hpp"

namespace fastnlg {

// Only U+0020 parts tokens, as in the last step of a scheme that has rewritten its separators.
struct PlainSpaces : BasicRules {
  static constexpr bool kWordsAboveAscii = true;
  static Role role(char32_t c) { return c == ' ' ? Role::space : Role::word; }
};

}  // namespace fastnlg
