#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "counts/count_table.hpp"
#include "engine/kernel.hpp"

namespace fastnlg {

// A segment's n-grams, one order at a time, and their counts in a table. It lives in a Scratch.
//
// The hypothesis and the references are laid end to end, and an n-gram is named by the first
// position that holds it. So names index plain arrays, and the hypothesis has the lowest.
class SegmentNgrams {
 public:
  // Stands at order 0. The arguments must outlive the walk.
  void start(const Segment& segment, const CountTable& table);
  void next_order();

  size_t name_limit() const { return starts_.back(); }
  Ids of_hypothesis() const { return of_text(0); }
  Ids of_reference(size_t index) const { return of_text(index + 1); }

  // Each name once, in rising order.
  Ids distinct() const { return {distinct_.data(), distinct_count_}; }

  // Finds these n-grams, in rising order of name. Their words and prefixes must have been found.
  // To both metrics a count of 0 is as 1, so one whose prefix is that rare gets 0 without a look.
  void look_up(Ids names);

  // These are for n-grams that have been looked up. Unigrams have no prefix.
  uint32_t count(uint32_t name) const { return found_[name].count; }
  uint32_t prefix_count(uint32_t name) const { return found_before_[prefix(name)].count; }
  uint32_t first_word(uint32_t name) const { return words_[tokens_[name]]; }

 private:
  struct Found {
    uint32_t count;
    uint32_t number;
  };

  Ids of_text(size_t text) const {
    const size_t size = starts_[text + 1] - starts_[text];
    return {names_.data() + starts_[text], size >= order_ ? size - order_ + 1 : 0};
  }
  uint32_t prefix(uint32_t name) const { return static_cast<uint32_t>(keys_[name] >> 32); }
  void look_up_words(Ids names);

  const Segment* segment_ = nullptr;
  const CountTable* table_ = nullptr;
  size_t order_ = 0;
  std::vector<uint32_t> starts_;  // Of each text, and the end of the last.

  // By position.
  std::vector<uint32_t> tokens_;  // The segment's ids at order 0, and then the unigrams' names.
  std::vector<uint32_t> names_;
  std::vector<uint64_t> keys_;  // The prefix's name and the last token.

  // By name.
  std::vector<uint32_t> words_;  // A unigram's id in the table.
  std::vector<Found> found_, found_before_;

  std::vector<std::pair<std::string_view, WordKey>> spellings_;
  std::vector<uint32_t> distinct_, sought_, slots_;
  size_t distinct_count_ = 0;
};

// How often a text holds each name, while this object lives. `zeros` is left as it was found.
class Tally {
 public:
  Tally(Ids names, size_t name_limit, std::vector<uint32_t>& zeros)
      : names_(names), counts_(room_for(zeros, name_limit)) {
    for (const uint32_t name : names_) ++counts_[name];
  }
  ~Tally() {
    for (const uint32_t name : names_) counts_[name] = 0;
  }
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;

  uint32_t operator[](uint32_t name) const { return counts_[name]; }

 private:
  Ids names_;
  uint32_t* counts_;
};

}  // namespace fastnlg
