#include "subwords/piece_trie.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>

#include "text/quote.hpp"

namespace fastnlg::subwords {
namespace {

using Node = PieceTrie::Node;

constexpr size_t kBlock = 256;  // All children of a node lie in one block.
constexpr size_t kMaxNodes = size_t{1} << 24;
constexpr size_t kMostOpenSlots = 512;  // Older gaps are given up, which bounds each search.

// Places the children of a node when the first piece passes through it. Vocabularies list their
// frequent pieces first, so the nodes that most searches read lie together.
class Builder {
 public:
  Builder(const std::vector<std::string_view>& pieces, LargeVector<Node>& nodes)
      : pieces_(pieces), nodes_(nodes), sorted_(pieces.size()) {
    std::iota(sorted_.begin(), sorted_.end(), 0);
    std::sort(sorted_.begin(), sorted_.end(),
              [&](uint32_t one, uint32_t other) { return pieces[one] < pieces[other]; });
    add_block();
    open_.clear();
    below_[0] = {0, static_cast<uint32_t>(pieces.size())};
  }

  void add(uint32_t id) {
    size_t at = 0;
    for (size_t depth = 0; depth < pieces_[id].size(); ++depth) {
      if (nodes_[at].link >> 8 == 0) place_children(at, depth);
      at = nodes_[at].link >> 8 ^ static_cast<uint8_t>(pieces_[id][depth]);
    }
    if (at != 0) nodes_[at].id = id;
  }

 private:
  struct Range {
    uint32_t first, end;  // In sorted_.
  };
  struct Child {
    uint8_t label;
    Range below;
  };

  void place_children(size_t parent, size_t depth) {
    children_.clear();
    for (uint32_t rank = below_[parent].first; rank < below_[parent].end; ++rank) {
      const std::string_view piece = pieces_[sorted_[rank]];
      if (piece.size() == depth) continue;
      const auto label = static_cast<uint8_t>(piece[depth]);
      if (children_.empty() || children_.back().label != label) {
        children_.push_back({label, {rank, rank}});
      }
      ++children_.back().below.end;
    }

    const uint32_t base = free_base();
    is_base_[base] = true;
    nodes_[parent].link |= base << 8;
    for (const Child& child : children_) {
      const uint32_t slot = base ^ child.label;
      nodes_[slot].link = child.label;
      below_[slot] = child.below;
      const auto open = std::lower_bound(open_.begin(), open_.end(), slot);
      if (open != open_.end() && *open == slot) open_.erase(open);
    }
  }

  uint32_t free_base() {
    for (const uint32_t slot : open_) {
      const uint32_t base = slot ^ children_[0].label;
      const auto fits = [&](const Child& child) {
        return nodes_[base ^ child.label].link == Node().link;
      };
      if (!is_base_[base] && std::all_of(children_.begin(), children_.end(), fits)) return base;
    }
    add_block();
    return static_cast<uint32_t>(nodes_.size() - kBlock);
  }

  void add_block() {
    const size_t size = nodes_.size() + kBlock;
    if (size > kMaxNodes) throw std::invalid_argument("the vocabulary is too large");
    if (open_.size() > kMostOpenSlots) open_.erase(open_.begin(), open_.end() - kMostOpenSlots);
    for (size_t slot = nodes_.size(); slot < size; ++slot) {
      open_.push_back(static_cast<uint32_t>(slot));
    }
    nodes_.resize(size);
    below_.resize(size);
    is_base_.resize(size);
  }

  const std::vector<std::string_view>& pieces_;
  LargeVector<Node>& nodes_;
  std::vector<uint32_t> sorted_;  // The ids, in the order of their pieces.
  std::vector<Range> below_;      // For each node, the pieces that pass through it.
  std::vector<bool> is_base_;
  std::vector<uint32_t> open_;  // Unused slots, in ascending order.
  std::vector<Child> children_;
};

}  // namespace

PieceTrie::PieceTrie(const std::vector<std::string_view>& pieces) {
  Builder builder(pieces, nodes_);
  for (uint32_t id = 0; id < pieces.size(); ++id) {
    if (pieces[id].size() > kMaxPieceSize) {
      throw std::invalid_argument("the piece " + quote(pieces[id]) + " is longer than " +
                                  std::to_string(kMaxPieceSize) + " bytes");
    }
    builder.add(id);
  }
}

PieceTrie PieceTrie::from_nodes(Span<const Node> nodes) {
  uint32_t highest = 0;
  for (const Node& node : nodes) highest = std::max(highest, node.link);
  if (nodes.size() % kBlock != 0 || highest >> 8 >= nodes.size()) {
    throw std::invalid_argument("the stored trie is damaged");
  }
  PieceTrie trie;
  trie.nodes_.assign(nodes.begin(), nodes.end());
  return trie;
}

bool PieceTrie::ids_are_below(size_t limit) const {
  // Adding 1 turns kNoPiece into 0, so the loop has no branch.
  uint32_t needed = 0;
  for (const Node& node : nodes_) needed = std::max(needed, node.id + 1);
  return needed <= limit;
}

}  // namespace fastnlg::subwords
