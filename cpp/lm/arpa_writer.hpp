#pragma once

#include <functional>
#include <string_view>

#include "lm/ngrams.hpp"

namespace fastnlg {

// Hands the ARPA text to `write` in pieces, on the calling thread. Numbers have the fewest digits
// that read back to the same float.
void write_arpa(const Ngrams& ngrams, size_t threads,
                const std::function<void(std::string_view)>& write);

}  // namespace fastnlg
