#include "engine/pairwise.hpp"

#include <algorithm>
#include <vector>

#include "engine/plan.hpp"
#include "engine/rows.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/parallel.hpp"
#include "text/token_buffer.hpp"

namespace fastnlg {
namespace {

struct Range {
  size_t begin;
  size_t end;

  size_t size() const { return end - begin; }
};

// Runs of both columns under one reading, in one buffer so that they share their ids.
class TokenizedPairs {
 public:
  TokenizedPairs(const Reading& reading, const Texts& hypotheses, const Texts& references)
      : reading_(&reading),
        hypotheses_(reading.tokenizer, hypotheses),
        references_(reading.tokenizer, references) {}

  void read(Range hypotheses, Range references) {
    buffer_.clear();
    tokenize(hypotheses_, hypotheses, &Tokenizer::tokenize);
    tokenize(references_, references, &Tokenizer::tokenize_reference);
    if (reading_->ids) {
      buffer_.intern();
      id_limit_ = buffer_.compact_ids();
    }
    sentences_.resize(buffer_.size());
    for (size_t index = 0; index < buffer_.size(); ++index) sentences_[index] = buffer_[index];
    hypothesis_shift_ = 0 - hypotheses.begin;
    reference_shift_ = hypotheses.size() - references.begin;
  }

  // The indices are those of the whole columns.
  void select(size_t hypothesis, size_t reference, Segment& segment) const {
    segment.hypothesis = sentences_[hypothesis + hypothesis_shift_];
    segment.references = {&sentences_[reference + reference_shift_], 1};
    segment.id_limit = id_limit_;
  }

  size_t token_count() const { return buffer_.token_count(); }

 private:
  template <class Method>
  void tokenize(const PreparedTexts& texts, Range range, Method method) {
    for (size_t index = range.begin; index < range.end; ++index) {
      if (index % 1024 == 0) poll_cancellation();
      (reading_->tokenizer.*method)(texts[index], buffer_);
    }
  }

  const Reading* reading_;
  PreparedTexts hypotheses_, references_;
  TokenBuffer buffer_;
  std::vector<Sentence> sentences_;
  size_t hypothesis_shift_ = 0, reference_shift_ = 0, id_limit_ = 0;
};

class PairJob {
 public:
  PairJob(const PairScorer& scorer, const Texts& hypotheses, const Texts& references,
          size_t threads)
      : scorer_(scorer), workers_(threads) {
    for (const Reading& reading : scorer.kernel->readings()) {
      readings_.emplace_back(reading, hypotheses, references);
    }
    for (PairWorker& worker : workers_) {
      worker.segments.resize(readings_.size());
      for (const Segment& segment : worker.segments) worker.pointers.push_back(&segment);
    }
  }

  // Tokenises these runs, and returns how many of their pairs make a chunk for a thread.
  size_t read(Range hypotheses, Range references) {
    for (TokenizedPairs& reading : readings_) reading.read(hypotheses, references);
    return grain_for(hypotheses.size() + references.size(), 4 * readings_[0].token_count());
  }

  double score(size_t hypothesis, size_t reference, size_t thread) {
    PairWorker& worker = workers_[thread];
    for (size_t index = 0; index < readings_.size(); ++index) {
      readings_[index].select(hypothesis, reference, worker.segments[index]);
    }
    const Kernel& kernel = *scorer_.kernel;
    int64_t* row = room_for(worker.row, kernel.width());
    notice_oddities(worker.segments[0], kernel.readings()[0], worker.notices);
    kernel.fill({worker.pointers.data(), worker.scratch, worker.notices}, row);
    return score_row(*scorer_.formula, row, scorer_.output, worker.values);
  }

  Notices notices() const {
    Notices all;
    for (const PairWorker& worker : workers_) all.merge(worker.notices);
    return all;
  }

 private:
  struct alignas(64) PairWorker {
    std::vector<Segment> segments;
    std::vector<const Segment*> pointers;
    std::vector<int64_t> row;
    std::vector<double> values;
    Scratch scratch;
    Notices notices;
  };

  const PairScorer& scorer_;
  std::vector<TokenizedPairs> readings_;
  std::vector<PairWorker> workers_;
};

Range texts_of(const TextLists& lists, size_t first, size_t end) {
  return {static_cast<size_t>(lists.starts[first]), static_cast<size_t>(lists.starts[end])};
}

}  // namespace

Notices PairScorer::matrix(const Texts& hypotheses, const Texts& references, double* scores,
                           size_t threads) const {
  PairJob job(*this, hypotheses, references, threads);
  const size_t width = references.size();
  const size_t grain = job.read({0, hypotheses.size()}, {0, width});
  parallel_for(hypotheses.size() * width, grain, threads,
               [&](size_t begin, size_t end, size_t thread) {
                 for (size_t pair = begin; pair < end; ++pair) {
                   scores[pair] = job.score(pair / width, pair % width, thread);
                 }
               });
  return job.notices();
}

// Lists are read a few thousand texts at a time, so memory does not grow with their number.
Notices PairScorer::means(const TextLists& hypotheses, const TextLists& references, double* means,
                          size_t threads) const {
  constexpr size_t kBatchTexts = 4096;
  PairJob job(*this, hypotheses.texts, references.texts, threads);
  const size_t lists = hypotheses.starts.size() - 1;

  for (size_t first = 0, last; first < lists; first = last) {
    const auto size_to = [&](size_t end) {
      return texts_of(hypotheses, first, end).size() + texts_of(references, first, end).size();
    };
    for (last = first + 1; last < lists && size_to(last + 1) <= kBatchTexts;) ++last;
    const Range rows = texts_of(hypotheses, first, last),
                columns = texts_of(references, first, last);
    const size_t pairs = job.read(rows, columns);

    const auto average = [&](size_t begin, size_t end, size_t thread) {
      for (size_t row = rows.begin + begin; row < rows.begin + end; ++row) {
        const int64_t* next_start = std::upper_bound(
            &hypotheses.starts[first], &hypotheses.starts[last], static_cast<int64_t>(row));
        const auto list = static_cast<size_t>(next_start - hypotheses.starts.data()) - 1;
        const Range others = texts_of(references, list, list + 1);
        double sum = 0;
        for (size_t column = others.begin; column < others.end; ++column) {
          if (column % pairs == 0) poll_cancellation();
          sum += job.score(row, column, thread);
        }
        means[row] = sum / static_cast<double>(others.size());
      }
    };
    parallel_for(rows.size(), 1 + pairs * (last - first) / columns.size(), threads, average);
  }
  return job.notices();
}

}  // namespace fastnlg
