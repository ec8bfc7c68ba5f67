#include "lm/probing_table.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "runtime/bits.hpp"

namespace fastnlg {
namespace {

constexpr size_t kLine = 64;
constexpr size_t kLanes = 4;

// No n-gram lies further than this from its home bucket. It also bounds a search of a damaged
// table.
constexpr size_t kMaxRun = 512;

[[noreturn]] void throw_damaged() {
  throw std::invalid_argument("the n-gram tables do not fit their description");
}

}  // namespace

// One cache line. A full bucket passes an n-gram on to the next, and sets the top bit in the lane
// that the n-gram's hash picks; so most searches for a missing n-gram end in its home bucket.
struct ProbingTable::Bucket {
  static constexpr uint64_t kPassedOn = uint64_t{1} << 63;

  // Never 0, which marks an empty lane.
  static uint64_t encode(NgramKey key) { return (uint64_t{key.suffix} + 1) << 31 | key.word; }
  static size_t flag_lane(uint64_t hash) { return hash >> 30 & (kLanes - 1); }

  uint64_t code(size_t lane) const { return codes[lane] & ~kPassedOn; }
  NgramKey key(size_t lane) const {
    return {static_cast<uint32_t>((code(lane) >> 31) - 1),
            static_cast<uint32_t>(code(lane) & INT32_MAX)};
  }

  uint64_t codes[kLanes];
  Weights weights[kLanes];
};

namespace {

using Bucket = ProbingTable::Bucket;
static_assert(sizeof(Bucket) == kLine);

// Where a packed n-gram went, and a hash of its words for the fingerprint.
struct Placement {
  uint32_t slot;
  uint32_t spelling;
};

uint64_t mix(uint64_t first, uint64_t second) {
  const uint64_t mixed = (first * 0x9E3779B97F4A7C15 ^ second) * 0xD6E8FEB86659FD93;
  return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
}

uint32_t insert(Span<Bucket> buckets, NgramKey key, Weights weights) {
  const uint64_t hash = key.hash();
  size_t at = hash_to_range(hash, buckets.size());
  for (size_t run = 0; run < kMaxRun; ++run) {
    Bucket& bucket = buckets[at];
    size_t lane = 0;
    for (const uint64_t code : bucket.codes) lane += code != 0;
    if (lane < kLanes) {
      bucket.codes[lane] = Bucket::encode(key);
      bucket.weights[lane] = weights;
      return static_cast<uint32_t>(at * kLanes + lane);
    }
    bucket.codes[Bucket::flag_lane(hash)] |= Bucket::kPassedOn;
    if (++at == buckets.size()) at = 0;
  }
  throw std::length_error("too many of the model's n-grams have the same hash");
}

}  // namespace

// Tables are four fifths full.
void ProbingTable::lay_out() {
  if (counts_.empty() || order() > kMaxOrder || counts_[0] != vocabulary_.size() ||
      counts_[0] <= kEndWord || *std::max_element(counts_.begin(), counts_.end()) > kMaxNgrams) {
    throw_damaged();
  }
  offsets_ = {0, (counts_[0] * sizeof(Weights) + kLine - 1) / kLine * kLine};
  for (size_t n = 2; n <= order(); ++n) {
    offsets_.push_back(offsets_.back() + (counts_[n - 1] * 5 / (4 * kLanes) + 1) * kLine);
  }
}

Span<const Bucket> ProbingTable::buckets(size_t n) const {
  return {reinterpret_cast<const Bucket*>(block_.data() + offsets_[n - 1]),
          (offsets_[n] - offsets_[n - 1]) / kLine};
}

ProbingTable::ProbingTable(Ngrams ngrams) : vocabulary_(std::move(ngrams.vocabulary)) {
  for (const Ngrams::Level& level : ngrams.levels) counts_.push_back(level.weights.size());
  lay_out();
  const auto memory = std::make_shared<LargeVector<Bucket>>();
  memory->reserve(offsets_.back() / kLine);
  block_ = {reinterpret_cast<const char*>(memory->data()), offsets_.back()};
  owner_ = memory;

  memory->resize(offsets_[1] / kLine);
  std::memcpy(static_cast<void*>(memory->data()), ngrams.levels[0].weights.data(),
              counts_[0] * sizeof(Weights));
  LargeVector<Placement> words(counts_[0]);
  for (uint32_t id = 0; id < words.size(); ++id) {
    uint64_t spelling = 0;
    for (const char byte : vocabulary_.word(id)) spelling = mix(spelling, 256 + uint8_t(byte));
    words[id] = {id, static_cast<uint32_t>(spelling >> 32)};
    fingerprint_ += mix(spelling, load<uint64_t>(&unigrams()[id]));
  }

  LargeVector<Placement> placed = words;
  for (size_t n = 2; n <= order(); ++n) {
    Ngrams::Level level = std::move(ngrams.levels[n - 1]);
    auto& keys = level.keys;
    const auto shorter = std::exchange(placed, LargeVector<Placement>(keys.size()));
    for_each_prefetched(
        keys.size(), [&](size_t i) { prefetch(&shorter[keys[i].suffix]); },
        [&](size_t i) {
          const Placement suffix = shorter[keys[i].suffix];
          const uint64_t spelling = mix(suffix.spelling, words[keys[i].word].spelling);
          keys[i].suffix = suffix.slot;
          placed[i].spelling = static_cast<uint32_t>(spelling >> 32);
          fingerprint_ += mix(spelling, load<uint64_t>(&level.weights[i]));
        });
    memory->resize(offsets_[n] / kLine);
    const Span<Bucket> table(memory->data() + offsets_[n - 1] / kLine, buckets(n).size());
    for_each_prefetched(
        keys.size(),
        [&](size_t i) { prefetch(&table[hash_to_range(keys[i].hash(), table.size())]); },
        [&](size_t i) { placed[i].slot = insert(table, keys[i], level.weights[i]); });
  }
}

ProbingTable::ProbingTable(std::string_view packed_vocabulary, std::vector<size_t> counts,
                           uint64_t fingerprint, std::string_view block,
                           std::shared_ptr<const void> owner)
    : vocabulary_(Vocabulary::unpack(packed_vocabulary)),
      counts_(std::move(counts)),
      fingerprint_(fingerprint),
      block_(block),
      owner_(std::move(owner)) {
  lay_out();
  if (block.size() != offsets_.back() ||
      reinterpret_cast<uintptr_t>(block.data()) % alignof(Bucket) != 0) {
    throw_damaged();
  }
}

void ProbingTable::find_words(const Sentence& sentence, uint32_t* ids) const {
  for_each_prefetched(
      sentence.size(), [&](size_t i) { vocabulary_.prefetch(sentence.key(i)); },
      [&](size_t i) {
        const uint32_t id = vocabulary_.find(sentence.word(i), sentence.key(i));
        ids[i] = id == Vocabulary::kAbsent ? kUnknownWord : id;
        prefetch(&unigrams()[ids[i]]);
      });
}

// Searches run side by side, a bucket at a time, and each bucket is fetched a round before it is
// read.
void ProbingTable::find(size_t n, Span<Lookup> lookups) const {
  if (n == 1) {
    for (Lookup& lookup : lookups) {
      lookup.node = lookup.word;
      lookup.weights = unigrams()[lookup.word];
    }
    return;
  }

  struct Search {
    uint64_t code;
    uint32_t bucket;
    uint16_t flag_lane;
    uint16_t lookup;
  };
  std::array<Search, 256> searches;
  const Span<const Bucket> table = buckets(n);
  for (size_t first = 0; first < lookups.size(); first += searches.size()) {
    const Span<Lookup> group = lookups.slice(first, searches.size());
    for (uint16_t i = 0; i < group.size(); ++i) {
      const NgramKey key{static_cast<uint32_t>(group[i].node), group[i].word};
      const uint64_t hash = key.hash();
      searches[i] = {Bucket::encode(key), static_cast<uint32_t>(hash_to_range(hash, table.size())),
                     static_cast<uint16_t>(Bucket::flag_lane(hash)), i};
      prefetch(&table[searches[i].bucket]);
    }
    for (size_t run = 0, open = group.size(); open > 0 && run < kMaxRun; ++run) {
      const size_t count = std::exchange(open, 0);
      for (size_t i = 0; i < count; ++i) {
        Search search = searches[i];
        const Bucket& bucket = table[search.bucket];
        size_t hits = 0;
        for (size_t lane = 0; lane < kLanes; ++lane) {
          hits |= size_t{bucket.code(lane) == search.code} << lane;
        }
        const size_t lane = lowest_bit(hits | 1 << kLanes) % kLanes;
        const uint64_t missing = hits == 0;
        group[search.lookup].node = (search.bucket * kLanes + lane) | (0 - missing);
        group[search.lookup].weights = bucket.weights[lane];

        const uint64_t goes_on = missing & bucket.codes[search.flag_lane] >> 63;
        search.bucket += static_cast<uint32_t>(goes_on);
        if (search.bucket == table.size()) search.bucket = 0;
        prefetch(&table[search.bucket]);
        searches[open] = search;
        open += goes_on;
      }
    }
  }
}

// A counting sort on the suffix's rank, then a sort of each suffix's few n-grams on the word.
Ngrams ProbingTable::unpack() const {
  constexpr uint32_t kEmpty = UINT32_MAX;
  Ngrams ngrams{vocabulary_, std::vector<Ngrams::Level>(order())};
  ngrams.levels[0].weights.assign(unigrams(), unigrams() + counts_[0]);
  LargeVector<uint32_t> ranks(counts_[0]);  // By slot, for the order below.
  std::iota(ranks.begin(), ranks.end(), 0);

  for (size_t n = 2; n <= order(); ++n) {
    const Span<const Bucket> table = buckets(n);
    const auto for_each_ngram = [&](auto visit) {
      for (uint32_t slot = 0; slot < table.size() * kLanes; ++slot) {
        if (slot % (1 << 16) == 0) poll_cancellation();
        if (table[slot / kLanes].code(slot % kLanes) == 0) continue;
        const NgramKey key = table[slot / kLanes].key(slot % kLanes);
        if (key.suffix >= ranks.size() || ranks[key.suffix] == kEmpty || key.word >= counts_[0]) {
          throw_damaged();
        }
        visit(ranks[key.suffix], key.word, slot);
      }
    };
    LargeVector<uint32_t> ends(counts_[n - 2] + 1);
    for_each_ngram([&](uint32_t suffix, uint32_t, uint32_t) { ++ends[suffix + 1]; });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    if (ends.back() != counts_[n - 1]) throw_damaged();
    LargeVector<std::pair<uint32_t, uint32_t>> sorted(ends.back());
    for_each_ngram([&](uint32_t suffix, uint32_t word, uint32_t slot) {
      sorted[ends[suffix]++] = {word, slot};
    });

    ranks.assign(table.size() * kLanes, kEmpty);
    Ngrams::Level& level = ngrams.levels[n - 1];
    level.keys.reserve(sorted.size());
    level.weights.reserve(sorted.size());
    for (uint32_t suffix = 0, rank = 0; suffix < counts_[n - 2]; ++suffix) {
      if (suffix % (1 << 16) == 0) poll_cancellation();
      std::sort(sorted.begin() + rank, sorted.begin() + ends[suffix]);
      for (; rank < ends[suffix]; ++rank) {
        const auto [word, slot] = sorted[rank];
        ranks[slot] = rank;
        level.keys.push_back({suffix, word});
        level.weights.push_back(table[slot / kLanes].weights[slot % kLanes]);
      }
    }
  }
  return ngrams;
}

}  // namespace fastnlg
