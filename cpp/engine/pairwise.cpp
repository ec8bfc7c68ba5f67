#include "engine/pairwise.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/plan.hpp"
#include "engine/rows.hpp"
#include "match/all_pairs_clipping.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/parallel.hpp"
#include "text/token_buffer.hpp"

namespace fastnlg {
namespace {

struct Range {
  size_t begin;
  size_t end;

  size_t size() const { return end - begin; }
  size_t parts(size_t each) const { return (size() + each - 1) / each; }
  Range part(size_t index, size_t each) const {
    return {begin + index * each, std::min(end, begin + (index + 1) * each)};
  }
};

// Runs of both columns under one reading, in one buffer so that they share their ids. The reference
// decides whether a pair is unspaced, so the hypotheses are read in both ways if the references
// differ.
class TokenizedPairs {
 public:
  TokenizedPairs(const Reading& reading, const Texts& hypotheses, const Texts& references)
      : reading_(&reading),
        hypotheses_(reading.tokenizer, hypotheses),
        references_(reading.tokenizer, references) {}

  void read(Range hypotheses, Range references) {
    const Tokenizer& tokenizer = reading_->tokenizer;
    buffer_.clear();
    unspaced_.clear();
    for (size_t index = references.begin; index < references.end; ++index) {
      if (index % 1024 == 0) poll_cancellation();
      unspaced_.push_back(tokenizer.reads_as_unspaced({&references_[index], 1}));
      tokenizer.tokenize_reference(references_[index], unspaced_.back(), buffer_);
    }
    reference_shift_ = 0 - references.begin;
    for (const bool unspaced : {false, true}) {
      if (std::find(unspaced_.begin(), unspaced_.end(), unspaced) == unspaced_.end()) continue;
      hypothesis_shifts_[unspaced] = buffer_.size() - hypotheses.begin;
      for (size_t index = hypotheses.begin; index < hypotheses.end; ++index) {
        if (index % 1024 == 0) poll_cancellation();
        // Without references, the hypothesis decides for itself.
        reading_->references ? tokenizer.tokenize(hypotheses_[index], unspaced, buffer_)
                             : tokenizer.tokenize(hypotheses_[index], buffer_);
      }
    }
    if (reading_->ids) {
      buffer_.intern();
      id_limit_ = buffer_.compact_ids();
    }
    sentences_.resize(buffer_.size());
    for (size_t index = 0; index < buffer_.size(); ++index) sentences_[index] = buffer_[index];
  }

  // The ranges are those of the whole columns.
  Span<const Sentence> hypotheses(Range range, bool unspaced) const {
    return {&sentences_[range.begin + hypothesis_shifts_[unspaced]], range.size()};
  }
  Span<const uint8_t> unspaced(Range references) const {
    return {&unspaced_[references.begin + reference_shift_], references.size()};
  }
  Span<const Sentence> references(Range range) const {
    return {&sentences_[range.begin + reference_shift_], range.size()};
  }

  size_t orders() const { return reading_->orders; }
  size_t id_limit() const { return id_limit_; }
  size_t token_count() const { return buffer_.token_count(); }

 private:
  const Reading* reading_;
  PreparedTexts hypotheses_, references_;
  TokenBuffer buffer_;
  std::vector<Sentence> sentences_;
  std::vector<uint8_t> unspaced_;  // By reference.
  size_t hypothesis_shifts_[2] = {}, reference_shift_ = 0, id_limit_ = 0;
};

// One thread's view of a block of pairs under one reading.
class BlockReader {
 public:
  void start(const TokenizedPairs& texts, PairTable table, Range rows, Range columns) {
    unspaced_ = texts.unspaced(columns);
    const bool first = unspaced_[0];
    const bool mixed = std::find(unspaced_.begin(), unspaced_.end(), !first) != unspaced_.end();
    hypotheses_[first] = texts.hypotheses(rows, first);
    if (mixed) hypotheses_[!first] = texts.hypotheses(rows, !first);
    references_ = texts.references(columns);
    segment_.id_limit = texts.id_limit();
    segment_.orders = texts.orders();
    segment_.all_matches = room_for(matches_, texts.orders());
    at_once_ = texts.orders() > 0 && !mixed &&
               AllPairsClipping::pays(hypotheses_[first], references_, texts.orders());
    if (at_once_) clipping_.run(hypotheses_[first], references_, texts.orders());
    has_distances_ =
        table != PairTable::none && !mixed && AllPairsDistances::pays(rows.size(), columns.size());
    if (has_distances_) distances_.run(table, hypotheses_[first], references_, texts.id_limit());
  }

  const Segment& select(size_t row, size_t column, Scratch& scratch) {
    segment_.hypothesis = hypotheses_[unspaced_[column]][row];
    segment_.references = references_.slice(column, 1);
    segment_.from_table =
        has_distances_ ? distances_.get(row, column) : AllPairsDistances::kUnknown;
    if (at_once_) {
      clipping_.get(row, column, matches_);
    } else if (segment_.orders > 0) {
      count_matches(segment_, segment_.orders, matches_, scratch);
    }
    return segment_;
  }

 private:
  Span<const Sentence> hypotheses_[2], references_;
  Span<const uint8_t> unspaced_;
  Segment segment_;
  std::vector<int64_t> matches_;
  AllPairsClipping clipping_;
  AllPairsDistances distances_;
  bool at_once_ = false, has_distances_ = false;
};

class PairJob {
 public:
  PairJob(const PairScorer& scorer, const Texts& hypotheses, const Texts& references,
          size_t threads)
      : scorer_(scorer), workers_(threads) {
    for (const Reading& reading : scorer.kernel->readings()) {
      readings_.emplace_back(reading, hypotheses, references);
    }
  }

  // Tokenises these runs, and chooses the blocks in which their pairs are scored.
  void read(Range hypotheses, Range references) {
    constexpr size_t kSide = 256, kSideTokens = size_t{1} << 19;
    for (TokenizedPairs& reading : readings_) reading.read(hypotheses, references);
    const size_t texts = hypotheses.size() + references.size();
    const size_t tokens = readings_[0].token_count();
    grain_ = width_ = grain_for(texts, 4 * tokens);
    height_ = 1;
    // Work that is done for a whole block at once gains from square blocks.
    if (readings_[0].orders() > 0 || table_of(0) != PairTable::none) {
      width_ = std::min(kSide, 1 + kSideTokens * texts / (tokens + 1));
      height_ = std::min(width_, 1 + hypotheses.size() / workers_.size());
    }
  }

  size_t height() const { return height_; }
  size_t width() const { return width_; }
  // How many blocks of that many pairs make a chunk for a thread.
  size_t grain(size_t pairs) const { return 1 + grain_ / (pairs + 1); }

  // Calls keep(row, column, score) for each pair of the block, row by row.
  template <class Keep>
  void score(Range rows, Range columns, size_t thread, Keep keep) {
    PairWorker& worker = workers_[thread];
    const Kernel& kernel = *scorer_.kernel;
    const size_t readings = readings_.size();
    BlockReader* readers = room_for(worker.readers, readings);
    const Segment** segments = room_for(worker.segments, readings);
    int64_t* statistics = room_for(worker.statistics, kernel.width());
    for (size_t at = 0; at < readings; ++at)
      readers[at].start(readings_[at], table_of(at), rows, columns);

    for (size_t row = 0, pairs = 0; row < rows.size(); ++row) {
      for (size_t column = 0; column < columns.size(); ++column) {
        if (pairs-- == 0) {
          poll_cancellation();
          pairs = grain_;
        }
        for (size_t at = 0; at < readings; ++at) {
          segments[at] = &readers[at].select(row, column, worker.scratch);
        }
        notice_oddities(*segments[0], kernel.readings()[0], worker.notices);
        kernel.fill({segments, worker.scratch, worker.notices}, statistics);
        keep(rows.begin + row, columns.begin + column,
             score_row(*scorer_.formula, statistics, scorer_.output, worker.values));
      }
    }
  }

  Notices notices() const {
    Notices all;
    for (const PairWorker& worker : workers_) all.merge(worker.notices);
    return all;
  }

 private:
  // An edit distance gives the error rate, but not the outputs that tell the edits apart.
  PairTable table_of(size_t reading) const {
    const PairTable table = scorer_.kernel->readings()[reading].table;
    return table == PairTable::edits && scorer_.output != 0 ? PairTable::none : table;
  }

  struct alignas(64) PairWorker {
    std::vector<BlockReader> readers;
    std::vector<const Segment*> segments;
    std::vector<int64_t> statistics;
    std::vector<double> values;
    Scratch scratch;
    Notices notices;
  };

  const PairScorer& scorer_;
  std::vector<TokenizedPairs> readings_;
  std::vector<PairWorker> workers_;
  size_t height_ = 1, width_ = 1, grain_ = 1;
};

Range texts_of(const TextLists& lists, size_t first, size_t end) {
  return {static_cast<size_t>(lists.starts[first]), static_cast<size_t>(lists.starts[end])};
}

}  // namespace

Notices PairScorer::matrix(const Texts& hypotheses, const Texts& references, double* scores,
                           size_t threads) const {
  PairJob job(*this, hypotheses, references, threads);
  const Range rows{0, hypotheses.size()}, columns{0, references.size()};
  job.read(rows, columns);
  const size_t across = columns.parts(job.width());
  const auto keep = [&](size_t row, size_t column, double score) {
    scores[row * columns.size() + column] = score;
  };
  const size_t grain = job.grain(job.height() * std::min(job.width(), columns.size()));
  parallel_for(rows.parts(job.height()) * across, grain, threads,
               [&](size_t begin, size_t end, size_t thread) {
                 for (size_t block = begin; block < end; ++block) {
                   job.score(rows.part(block / across, job.height()),
                             columns.part(block % across, job.width()), thread, keep);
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
    job.read(texts_of(hypotheses, first, last), texts_of(references, first, last));

    // One thread takes a strip of rows through all its columns in order, so sums round alike.
    std::vector<std::pair<Range, Range>> strips;
    size_t pairs = 0;
    for (size_t list = first; list < last; ++list) {
      const Range rows = texts_of(hypotheses, list, list + 1);
      const Range columns = texts_of(references, list, list + 1);
      for (size_t part = 0; part < rows.parts(job.height()); ++part) {
        strips.emplace_back(rows.part(part, job.height()), columns);
      }
      pairs += rows.size() * columns.size();
    }
    const auto average = [&](size_t begin, size_t end, size_t thread) {
      for (const auto& [rows, columns] : Span(strips.data() + begin, end - begin)) {
        std::fill(means + rows.begin, means + rows.end, 0);
        for (size_t part = 0; part < columns.parts(job.width()); ++part) {
          job.score(rows, columns.part(part, job.width()), thread,
                    [&](size_t row, size_t, double score) { means[row] += score; });
        }
        for (size_t row = rows.begin; row < rows.end; ++row) {
          means[row] /= static_cast<double>(columns.size());
        }
      }
    };
    parallel_for(strips.size(), job.grain(pairs / (strips.size() + 1)), threads, average);
  }
  return job.notices();
}

}  // namespace fastnlg
