#pragma once

#include <cstdint>

#include "runtime/scratch.hpp"
#include "runtime/span.hpp"
#include "text/sentence.hpp"

namespace fastnlg {

// clipped_matches for up to 6 orders and a few hundred hypothesis tokens, which is a sentence in
// characters. Returns false, having done nothing, for other sizes and on a CPU without AVX2.
bool clip_with_wide_masks(Ids hypothesis, Span<const Sentence> references, size_t id_limit,
                          Span<int64_t> matches, Scratch& scratch);

}  // namespace fastnlg
