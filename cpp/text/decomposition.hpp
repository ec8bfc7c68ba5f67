// The two steps of NFD, for a normaliser that works a character at a time. See normal_form.cpp.
#pragma once

#include <cstdint>
#include <string>

namespace fastnlg {

void append_decomposition(char32_t c, std::u32string& out);

uint8_t combining_class(char32_t c);

}  // namespace fastnlg
