#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/bits.hpp"
#include "runtime/large_vector.hpp"
#include "text/word_key.hpp"

namespace fastnlg {

// The words of a model, numbered from 0 in the order of their first addition.
class Vocabulary {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  Vocabulary() : slots_(16), shift_(kWordBits - 4) {}

  // Reads what packed() wrote. Throws std::invalid_argument on anything else.
  static Vocabulary unpack(std::string_view packed);

  // Every word in order, each followed by kTokenEnd: the form in which files store a vocabulary.
  std::string_view packed() const { return packed_; }

  size_t size() const { return starts_.size() - 1; }

  std::string_view word(uint32_t id) const {
    return {packed_.data() + starts_[id], starts_[id + 1] - starts_[id] - 1};
  }

  uint32_t find(std::string_view word, WordKey key) const { return slots_[locate(word, key)].id; }
  uint32_t find(std::string_view word) const { return find(word, WordKey::of(word)); }

  uint32_t add(std::string_view word, WordKey key) {
    const size_t slot = locate(word, key);
    return slots_[slot].id != kAbsent ? slots_[slot].id : insert(slot, word, key);
  }
  uint32_t add(std::string_view word) { return add(word, WordKey::of(word)); }

  // A slot may lie across two cache lines, and a search often goes on to the next slot.
  void prefetch(WordKey key) const {
    const size_t at = key.hash() >> shift_;
    fastnlg::prefetch(&slots_[at].key);
    fastnlg::prefetch(&slots_[(at + 1) & (SIZE_MAX >> shift_)].id);
  }

 private:
  struct Slot {
    WordKey key;
    uint32_t id = kAbsent;
  };

  // The slot that holds the word, or the empty one where it belongs.
  size_t locate(std::string_view sought, WordKey key) const {
    for (size_t at = key.hash() >> shift_;; at = (at + 1) & (SIZE_MAX >> shift_)) {
      const Slot& slot = slots_[at];
      if (slot.id == kAbsent) return at;
      if (slot.key == key && (sought.size() <= WordKey::kExactSize || word(slot.id) == sought)) {
        return at;
      }
    }
  }

  uint32_t insert(size_t slot, std::string_view word, WordKey key);

  LargeVector<Slot> slots_;  // A power of two, at most half full.
  size_t shift_;
  std::string packed_;
  std::vector<size_t> starts_{0};
};

}  // namespace fastnlg
