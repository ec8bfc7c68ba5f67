#include "engine/pairwise.hpp"

#include "engine/rows.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/parallel.hpp"

namespace fastnlg {
namespace {

// Both columns in one buffer, so that they share their ids.
struct TokenizedColumns {
  TokenizedColumns(const Reading& reading, const Texts& hypotheses, const Texts& references) {
    for (const auto& [column, tokenize] :
         {std::pair(&hypotheses, &Tokenizer::tokenize),
          std::pair(&references, &Tokenizer::tokenize_reference)}) {
      const PreparedTexts prepared(reading.tokenizer, *column);
      for (size_t index = 0; index < prepared.size(); ++index) {
        if (index % 1024 == 0) poll_cancellation();
        (reading.tokenizer.*tokenize)(prepared[index], buffer);
      }
    }
    if (reading.ids) buffer.intern();
    for (size_t index = 0; index < buffer.size(); ++index) sentences.push_back(buffer[index]);
  }

  TokenBuffer buffer;
  std::vector<Sentence> sentences;
};

}  // namespace

void pairwise(const Kernel& kernel, const Formula& formula, size_t output, const Texts& hypotheses,
              const Texts& references, double* scores, size_t threads) {
  std::vector<TokenizedColumns> columns;
  columns.reserve(kernel.readings().size());
  for (const Reading& reading : kernel.readings()) {
    columns.emplace_back(reading, hypotheses, references);
  }

  const size_t pairs = hypotheses.size() * references.size();
  const size_t grain = grain_for(
      pairs, hypotheses.units() * references.size() + references.units() * hypotheses.size());
  std::vector<Scratch> scratches(worker_count(pairs, grain, threads));

  parallel_for(pairs, grain, threads, [&](size_t begin, size_t end, size_t thread) {
    std::vector<Segment> segments(columns.size());
    std::vector<const Segment*> pointers;
    for (const Segment& segment : segments) pointers.push_back(&segment);
    std::vector<int64_t> row(kernel.width());
    std::vector<double> values;
    Notices ignored;

    for (size_t pair = begin; pair < end; ++pair) {
      for (size_t reading = 0; reading < columns.size(); ++reading) {
        const std::vector<Sentence>& sentences = columns[reading].sentences;
        segments[reading].hypothesis = sentences[pair / references.size()];
        segments[reading].references = {&sentences[hypotheses.size() + pair % references.size()],
                                        1};
        segments[reading].id_limit = columns[reading].buffer.token_count();
      }
      kernel.fill({pointers.data(), scratches[thread], ignored}, row.data());
      scores[pair] = score_row(formula, row.data(), output, values);
    }
  });
}

}  // namespace fastnlg
