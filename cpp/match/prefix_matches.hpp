#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/scratch.hpp"
#include "runtime/span.hpp"
#include "text/sentence.hpp"

namespace fastnlg {

// For n from 1 to `orders`, sets matches[(n - 1) * hypothesis.size() + t] to the clipped matches of
// order n that the hypothesis has up to token t. Time is linear in the tokens.
void prefix_clipped_matches(Ids hypothesis, Span<const Sentence> references, size_t orders,
                            uint32_t* matches, Scratch& scratch);

}  // namespace fastnlg
