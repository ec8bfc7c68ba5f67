#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/scratch.hpp"
#include "runtime/span.hpp"
#include "text/sentence.hpp"

namespace fastnlg {

// The length of the longest common subsequence, in time a * b / 64 and linear memory.
size_t lcs_length(Ids hypothesis, Ids reference, size_t id_limit, Scratch& scratch);

// Sets lengths[t] to the length of the LCS of the reference and the hypothesis up to token t.
void prefix_lcs_lengths(Ids hypothesis, Ids reference, size_t id_limit, uint32_t* lengths,
                        Scratch& scratch);

// Sets marks[i] to 1 for each reference position i on a longest common subsequence with any of the
// hypothesis's sentences. Among equally long ones it takes the one that rouge-score does.
void mark_lcs_union(Span<const Ids> hypothesis_sentences, Ids reference, size_t id_limit,
                    uint8_t* marks, Scratch& scratch);

}  // namespace fastnlg
