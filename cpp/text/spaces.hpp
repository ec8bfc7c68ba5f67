#pragma once

#include "text/split.hpp"

namespace fastnlg {

// For the last step of a scheme that has rewritten its separators as U+0020.
struct PlainSpaces : BasicRules {
  static constexpr bool kWordsAboveAscii = true;
  static Role role(char32_t c) { return c == ' ' ? Role::space : Role::word; }
};

}  // namespace fastnlg
