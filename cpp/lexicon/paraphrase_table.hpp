#pragma once

#include <cstdint>
#include <vector>

#include "lexicon/lists.hpp"
#include "lexicon/position_index.hpp"
#include "runtime/large_vector.hpp"
#include "runtime/model.hpp"
#include "text/sentence.hpp"
#include "text/vocabulary.hpp"

namespace fastnlg {

// The tokens [begin, begin + size) of a text, which are phrase `id` of a table.
struct Phrase {
  uint32_t begin;
  uint32_t size;
  uint32_t id;
};

// The phrases of a table that one text holds, by begin and then by size.
struct Phrases {
  std::vector<Phrase> list;
  PositionIndex by_id;  // Places in `list`.
  std::vector<uint32_t> words;
};

// Entries "this phrase can be put that way, with this probability". An entry has a direction, and
// words are compared as they are written.
class ParaphraseTable : public Model {
 public:
  // The phrases have their words between spaces; `entries` goes from phrase to phrase.
  struct Entry {
    uint32_t phrase;
    float probability;
  };
  ParaphraseTable(const Vocabulary& phrases, const Lists<Entry>::Entries& entries);

  void find(const Sentence& text, Phrases& found) const;

  // Calls visit(const Phrase& paraphrase, float probability) for each paraphrase of `phrase` in
  // the other text: in the table's order, and then from left to right.
  template <class Visit>
  void paraphrases_in(const Phrases& other, const Phrase& phrase, Visit&& visit) const {
    for (const Entry& entry : entries_[phrase.id]) {
      other.by_id.find(entry.phrase,
                       [&](uint32_t at) { visit(other.list[at], entry.probability); });
    }
  }

  size_t size() const { return entries_.value_count(); }

 private:
  static constexpr uint32_t kNone = Vocabulary::kAbsent;

  // A trie, whose nodes are the slots of one hash table. The root is kNone.
  struct Node {
    uint32_t parent = kNone;
    uint32_t word = kNone;  // kNone in an empty slot.
    uint32_t phrase = kNone;
  };

  // The slot that holds the child, or the empty one where it belongs.
  uint32_t locate(uint32_t parent, uint32_t word) const;
  bool build_trie(const Vocabulary& phrases, unsigned bits);

  Vocabulary words_;
  LargeVector<Node> nodes_;
  size_t shift_ = 0;
  Lists<Entry> entries_;
};

}  // namespace fastnlg
