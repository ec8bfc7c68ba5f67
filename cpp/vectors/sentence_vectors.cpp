#include "vectors/sentence_vectors.hpp"

#include <algorithm>
#include <atomic>

#include "engine/formula.hpp"
#include "runtime/parallel.hpp"

namespace fastnlg {
namespace {

struct Ones : std::vector<float> {};

}  // namespace

void pool_rows(DenseRows matrix, Span<const uint32_t> rows, Pooling pooling, float* out,
               Scratch& scratch) {
  if (pooling == Pooling::extrema) return extrema(matrix, rows, out);
  Ones& ones = scratch.get<Ones>();
  if (ones.size() < rows.size()) ones.resize(rows.size(), 1);
  weighted_sum(matrix, rows, ones.data(), out);
}

Notices pairwise_cosines(const WordVectors& vectors, const Tokenizer& tokenizer, Pooling pooling,
                         UnknownWords unknown, const Texts& candidates, const Texts& others,
                         double* scores, size_t threads) {
  const size_t width = vectors.rows().width;
  std::atomic<size_t> mostly_unknown{0}, unreadable{0};
  const auto pool_column = [&](const Texts& texts) {
    const PreparedTexts prepared(tokenizer, texts);
    LargeVector<float> pooled(texts.size() * width);
    parallel_for(texts.size(), prepared.grain(), threads, [&](size_t begin, size_t end, size_t) {
      TokenBuffer buffer;
      Scratch scratch;
      std::vector<uint32_t> rows;
      for (size_t text = begin; text < end; ++text) {
        buffer.clear();
        tokenizer.tokenize(prepared[text], buffer);
        if (2 * vectors.look_up(buffer[0], unknown, rows) < buffer[0].size()) ++mostly_unknown;
        if (unknown == UnknownWords::mean_among_known && rows.empty() && !buffer[0].empty())
          ++unreadable;
        pool_rows(vectors.rows(), rows, pooling, &pooled[text * width], scratch);
      }
    });
    return pooled;
  };

  const LargeVector<float> first = pool_column(candidates), second = pool_column(others);
  const size_t pairs = candidates.size() * others.size();
  parallel_for(pairs, 4096, threads, [&](size_t begin, size_t end, size_t) {
    for (size_t pair = begin; pair < end; ++pair) {
      const double value = cosine(&first[pair / others.size() * width],
                                  &second[pair % others.size() * width], width);
      scores[pair] = static_cast<double>(to_fixed(value)) / kFixedOne;
    }
  });
  Notices notices;
  notices.add("without_vectors", static_cast<int64_t>(mostly_unknown));
  notices.add("unknown_to_vectors", static_cast<int64_t>(unreadable));
  return notices;
}

}  // namespace fastnlg
