#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/corpus.hpp"
#include "runtime/bits.hpp"
#include "runtime/model.hpp"
#include "runtime/span.hpp"
#include "text/tokenizer.hpp"
#include "text/vocabulary.hpp"

namespace fastnlg {

// An n-gram as the number of its prefix and its last word, so that equality is exact.
struct CountedNgram {
  static constexpr uint32_t kNoPrefix = UINT32_MAX;

  uint32_t prefix;
  uint32_t word;
  uint32_t count;
};

// N-grams of all orders in one probing table, numbered as they are added: a prefix comes first.
class CountShard {
 public:
  struct Slot {
    CountedNgram ngram;  // Its count is 0 in an empty slot.
    uint32_t number;
  };

  CountShard() = default;
  CountShard(const CountShard& other)
      : own_(other.slots_, other.slots_ + other.capacity()),
        shift_(other.shift_),
        size_(other.size_) {}
  CountShard(CountShard&&) = default;
  CountShard& operator=(CountShard&&) = default;

  size_t size() const { return size_; }
  size_t capacity() const { return size_t{1} << (kWordBits - shift_); }

  // Leaves its own memory for capacity() slots of the caller's, until it next grows.
  void move_to(Slot* slots);

  // A probe often runs on into the next cache line.
  void prefetch(uint32_t prefix, uint32_t word) const {
    const size_t at = home(prefix, word);
    fastnlg::prefetch(&slots_[at]);
    fastnlg::prefetch(&slots_[(at + 2) & (SIZE_MAX >> shift_)]);
  }

  // An empty slot if the n-gram is absent.
  const Slot& find(uint32_t prefix, uint32_t word) const { return slots_[locate(prefix, word)]; }

  // The caller must leave a count above 0 in the slot.
  Slot& add(uint32_t prefix, uint32_t word) {
    if (3 * size_ >= 2 * capacity()) grow();
    Slot& slot = slots_[locate(prefix, word)];
    if (slot.ngram.count == 0) slot = {{prefix, word, 0}, static_cast<uint32_t>(size_++)};
    return slot;
  }

  // Writes size() n-grams, in the order of their numbers.
  void list(CountedNgram* ngrams) const;

 private:
  size_t home(uint32_t prefix, uint32_t word) const {
    return (prefix * 0x9E3779B97F4A7C15 + word * 0xD6E8FEB86659FD93) >> shift_;
  }

  size_t locate(uint32_t prefix, uint32_t word) const {
    for (size_t at = home(prefix, word);; at = (at + 1) & (SIZE_MAX >> shift_)) {
      const CountedNgram& ngram = slots_[at].ngram;
      if (ngram.count == 0 || (ngram.prefix == prefix && ngram.word == word)) return at;
    }
  }

  void grow();

  std::vector<Slot> own_ = std::vector<Slot>(4);
  Slot* slots_ = own_.data();
  size_t shift_ = kWordBits - 2;
  size_t size_ = 0;
};

// How often each n-gram occurs in a set of references, or in how many of its segments.
//
// An n-gram lives in the shard of its first word, and so with all its prefixes. Shards therefore
// share nothing: each is counted by one thread, in a table small enough for the cache.
class CountTable : public Model {
 public:
  static constexpr size_t kShards = 256;
  // No count, and no number of an n-gram in a shard, can then outgrow 32 bits.
  static constexpr uint64_t kMaxNgrams = UINT32_MAX - 1;

  explicit CountTable(size_t order) : order_(order) {}

  // With `by_segment`, an n-gram counts once for each segment whose references hold it.
  static CountTable count(const Corpus& corpus, const Tokenizer& tokenizer, size_t order,
                          bool by_segment, size_t threads);

  // Adds another table, given as its packed vocabulary and its list(). Throws
  // std::invalid_argument if those are inconsistent.
  void add(std::string_view vocabulary, Span<const CountedNgram> ngrams, uint64_t segments,
           uint64_t words);

  // Every n-gram, with its prefix as an index into the list that is lower than its own.
  std::vector<CountedNgram> list() const;

  // A hash of the n-grams and their counts, whatever the order in which they were added.
  uint64_t fingerprint(size_t threads) const;

  size_t order() const { return order_; }
  size_t size() const;
  uint64_t segments() const { return segments_; }
  uint64_t words() const { return words_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  const CountShard& shard_of(uint32_t first_word) const { return shards_[first_word % kShards]; }

 private:
  void add_totals(uint64_t segments, uint64_t words);
  void gather(size_t threads);

  size_t order_;
  uint64_t segments_ = 0;
  uint64_t words_ = 0;
  Vocabulary vocabulary_;
  std::array<CountShard, kShards> shards_;
  std::shared_ptr<CountShard::Slot> block_;
};

}  // namespace fastnlg
