#pragma once

#include <cstdint>
#include <vector>

#include "engine/notice.hpp"
#include "runtime/scratch.hpp"
#include "text/text.hpp"
#include "text/tokenizer.hpp"
#include "vectors/word_vectors.hpp"

namespace fastnlg {

// How word vectors make one for their sentence. Extrema takes, per dimension, the value of largest
// size: the negative one on a tie.
enum class Pooling { sum, extrema };

// Writes one padded vector, which is zero if there are no rows.
void pool_rows(DenseRows matrix, Span<const uint32_t> rows, Pooling pooling, float* out,
               Scratch& scratch);

// The cosine of each candidate with each other text, pooling each text once, and rounded as in
// rows. The notices count texts.
Notices pairwise_cosines(const WordVectors& vectors, const Tokenizer& tokenizer, Pooling pooling,
                         UnknownWords unknown, const Texts& candidates, const Texts& others,
                         double* scores, size_t threads);

}  // namespace fastnlg
