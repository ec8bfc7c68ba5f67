#pragma once

#include <string_view>

#include "subwords/characters.hpp"

namespace fastnlg::subwords {

// The size in bytes of the text's first extended grapheme cluster (UAX #29), except that the two
// halves of a flag count as two clusters. The text must not be empty.
size_t first_grapheme_size(std::string_view text, const Characters& characters);

}  // namespace fastnlg::subwords
