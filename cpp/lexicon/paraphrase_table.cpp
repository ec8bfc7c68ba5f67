#include "lexicon/paraphrase_table.hpp"

#include "lexicon/fields.hpp"
#include "runtime/bits.hpp"
#include "runtime/cancellation.hpp"

namespace fastnlg {

ParaphraseTable::ParaphraseTable(const Vocabulary& phrases, const Lists<Entry>::Entries& entries)
    : entries_(entries, phrases.size()) {
  // Nodes cannot move, and how many prefixes the phrases have is known only afterwards.
  for (unsigned bits = ceil_log2(2 * phrases.size() + 2); !build_trie(phrases, bits); ++bits) {
  }
}

bool ParaphraseTable::build_trie(const Vocabulary& phrases, unsigned bits) {
  nodes_.assign(size_t{1} << bits, {});
  shift_ = kWordBits - bits;
  size_t room = nodes_.size() * 3 / 4;
  for (uint32_t id = 0; id < phrases.size(); ++id) {
    if (id % 65536 == 0) poll_cancellation();
    uint32_t node = kNone;
    for (std::string_view rest = phrases.word(id); !rest.empty();) {
      const uint32_t parent = node, word = words_.add(take_field(rest));
      node = locate(parent, word);
      if (nodes_[node].word != kNone) continue;
      if (room-- == 0) return false;
      nodes_[node] = {parent, word};
    }
    nodes_[node].phrase = id;
  }
  return true;
}

uint32_t ParaphraseTable::locate(uint32_t parent, uint32_t word) const {
  const uint64_t hash = parent * uint64_t{0xD6E8FEB86659FD93} + word * uint64_t{0x9E3779B97F4A7C15};
  for (size_t at = hash >> shift_;; at = (at + 1) & (nodes_.size() - 1)) {
    const Node& node = nodes_[at];
    if (node.word == kNone || (node.word == word && node.parent == parent)) {
      return static_cast<uint32_t>(at);
    }
  }
}

void ParaphraseTable::find(const Sentence& text, Phrases& found) const {
  found.words.resize(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    found.words[at] = words_.find(text.word(at), text.key(at));
  }
  found.list.clear();
  found.by_id.clear();
  for (uint32_t begin = 0; begin < text.size(); ++begin) {
    uint32_t node = kNone;
    for (uint32_t at = begin; at < text.size() && found.words[at] != kNone; ++at) {
      node = locate(node, found.words[at]);
      if (nodes_[node].word == kNone) break;
      if (nodes_[node].phrase == kNone) continue;
      found.by_id.add(nodes_[node].phrase, found.list.size());
      found.list.push_back({begin, at + 1 - begin, nodes_[node].phrase});
    }
  }
  found.by_id.build();
}

}  // namespace fastnlg
