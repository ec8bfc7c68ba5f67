#pragma once

#include "text/token_buffer.hpp"

namespace fastnlg {

// Case pairs change with the version of Unicode, and peers use those of the running interpreter.
// So the host supplies them, once, before any scoring. Until then only ASCII has case.
void set_lowercase_mapping(char32_t (*mapping)(char32_t));

// Python's str.lower on the buffer's current text, before it is split.
void lowercase(TokenBuffer& buffer);

}  // namespace fastnlg
