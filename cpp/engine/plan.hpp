#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "engine/corpus.hpp"
#include "engine/kernel.hpp"
#include "text/token_buffer.hpp"

namespace fastnlg {

// Notes what is suspicious under any metric. A kernel's first reading is the one to judge by.
void notice_oddities(const Segment& segment, const Reading& reading, Notices& notices);

// Sets the segment's matches from its texts. They lie in `memory`.
void count_matches(Segment& segment, size_t orders, std::vector<int64_t>& memory, Scratch& scratch);

// Kernels that run together, with the readings of equal tokenisers merged into one.
class Plan {
 public:
  explicit Plan(std::vector<std::shared_ptr<const Kernel>> kernels);

  const std::vector<std::shared_ptr<const Kernel>>& kernels() const { return kernels_; }
  const std::vector<Reading>& readings() const { return readings_; }
  // For each reading of a kernel, its index in readings().
  const std::vector<size_t>& readings_of(size_t kernel) const { return indices_[kernel]; }

 private:
  std::vector<std::shared_ptr<const Kernel>> kernels_;
  std::vector<Reading> readings_;
  std::vector<std::vector<size_t>> indices_;
};

// The texts of one segment, ready for a reading's tokeniser.
struct SegmentTexts {
  const Text* hypothesis;
  Span<const Text> references;
  const Text* source;
};

// The columns that a reading needs, after its tokeniser's preparation.
class PreparedCorpus {
 public:
  PreparedCorpus(const Reading& reading, const Corpus& corpus);

  SegmentTexts operator[](size_t segment) const;

  // Strings lie anywhere on the heap, so the first read of each is a cache miss.
  void prefetch(size_t segment) const;

 private:
  const Corpus* corpus_;
  PreparedTexts hypotheses_, references_, sources_;
};

// One thread's memory for running plans.
class alignas(64) Worker {
 public:
  // Tokenises a segment under the plan's reading of that index.
  void read(const Plan& plan, size_t reading, const SegmentTexts& texts);

  // Runs one of the plan's kernels on the segment last read.
  void fill(const Plan& plan, size_t kernel, int64_t* row, Notices& notices);

 private:
  struct Tokenized {
    TokenBuffer buffer;
    std::vector<Sentence> references;
    std::vector<int64_t> matches;
    Segment segment;
  };

  std::vector<Tokenized> tokenized_;
  std::vector<const Segment*> segments_;
  Scratch scratch_;
};

}  // namespace fastnlg
