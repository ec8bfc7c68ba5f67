#pragma once

#include <cstdint>

#include "text/token_buffer.hpp"

namespace fastnlg {

enum class NormalForm : uint8_t { nfc, nfd, nfkc, nfkd, none };

// Brings the buffer's current text into the form, and drops a byte-order mark from its start.
void normalize(NormalForm form, TokenBuffer& buffer);

// Whether normalize() can be skipped for every text of this encoding.
constexpr bool is_always_normal(NormalForm form, Text::Encoding encoding) {
  return encoding == Text::Encoding::ascii || form == NormalForm::none ||
         (encoding == Text::Encoding::latin1 && form == NormalForm::nfc);
}

}  // namespace fastnlg
