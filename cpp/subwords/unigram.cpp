#include "subwords/unigram.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/cancellation.hpp"
#include "runtime/scratch.hpp"

namespace fastnlg::subwords {
namespace {

constexpr double kUnknownPenalty = 10;
constexpr size_t kPollCharacters = 1 << 16;

size_t character_size(char lead) {
  const auto byte = static_cast<uint8_t>(lead);
  return size_t{1} + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
}

}  // namespace

Unigram::Unigram(PieceTrie trie, LargeVector<double> scores, uint32_t unknown_id)
    : trie_(std::move(trie)),
      scores_(std::move(scores)),
      unknown_score_(*std::min_element(scores_.begin(), scores_.end()) - kUnknownPenalty),
      unknown_id_(unknown_id) {}

const Unigram::Path* Unigram::search(std::string_view word, Lattice& lattice) const {
  Path* paths = room_for(lattice.paths, word.size() + 1);
  paths[0].score = 0;
  std::fill_n(paths + 1, word.size(), Path{-std::numeric_limits<double>::infinity(), 0, 0});

  for (size_t start = 0, count = 1; start < word.size(); ++count) {
    const double before = paths[start].score;
    const auto offer = [&](size_t size, uint32_t id, double score) {
      Path& best = paths[start + size];
      if (before + score > best.score) best = {before + score, id, static_cast<uint32_t>(size)};
    };
    const size_t first_size = character_size(word[start]);
    const size_t most = std::min(word.size() - start, kMaxPieceSize);
    bool is_known = false;
    PieceTrie::Node node = trie_.root();
    for (size_t size = 0; size < most && trie_.step(node, word[start + size++]);) {
      if (!node.ends_piece()) continue;
      offer(size, node.id, scores_[node.id]);
      is_known |= size == first_size;
    }
    if (!is_known) offer(first_size, unknown_id_, unknown_score_);
    start += first_size;
    if (count % kPollCharacters == 0) poll_cancellation();
  }
  return paths;
}

void Unigram::encode(std::string_view word, std::vector<uint32_t>& ids, UnknownTexts& unknown,
                     Lattice& lattice) const {
  const Path* paths = search(word, lattice);
  std::vector<size_t>& ends = lattice.ends;
  ends.clear();
  for (size_t end = word.size(); end > 0; end -= paths[end].last_size) {
    const bool joins_next = paths[end].last_id == unknown_id_ && !ends.empty() &&
                            paths[ends.back()].last_id == unknown_id_;
    if (!joins_next) ends.push_back(end);
  }

  size_t start = 0;
  for (auto end = ends.rbegin(); end != ends.rend(); start = *end++) {
    uint32_t id = paths[*end].last_id;
    if (id == unknown_id_) {
      // `tokenizers` looks the joined characters up once more.
      const std::string_view text = word.substr(start, *end - start);
      if (const PieceTrie::Node node = trie_.find(text); node.ends_piece()) id = node.id;
      if (id == unknown_id_) unknown.add(text);
    }
    ids.push_back(id);
  }
}

}  // namespace fastnlg::subwords
