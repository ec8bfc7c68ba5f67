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
  throw std::invalid_argument("the model's n-gram tables are damaged");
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

  // kLanes if the n-gram is not here.
  size_t lane_of(NgramKey key) const {
    size_t hits = 1 << kLanes;
    for (size_t lane = 0; lane < kLanes; ++lane) hits |= size_t{code(lane) == encode(key)} << lane;
    return lowest_bit(hits);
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
  if (counts_.empty() || order() > kMaxLmOrder || counts_[0] != vocabulary_.size() ||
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

// Searches run side by side, in rounds of one bucket each, so none waits for memory alone.
void ProbingTable::find(size_t n, Span<Lookup> lookups) const {
  if (n == 1) {
    for (Lookup& lookup : lookups) {
      lookup.node = lookup.word;
      lookup.weights = unigrams()[lookup.word];
    }
    return;
  }

  struct Search {
    uint32_t bucket;
    uint16_t flag_lane;
    uint16_t lookup;
  };
  std::array<Search, 2048> searches;
  const Span<const Bucket> table = buckets(n);
  for (size_t first = 0; first < lookups.size(); first += searches.size()) {
    Lookup* const group = lookups.data() + first;
    size_t open = std::min(searches.size(), lookups.size() - first);
    const auto key = [&](size_t i) {
      return NgramKey{static_cast<uint32_t>(group[i].node), group[i].word};
    };
    for (size_t i = 0; i < open; ++i) {
      const uint64_t hash = key(i).hash();
      searches[i] = {static_cast<uint32_t>(hash_to_range(hash, table.size())),
                     static_cast<uint16_t>(Bucket::flag_lane(hash)), static_cast<uint16_t>(i)};
    }
    const auto step = [&](size_t i) {
      Search search = searches[i];
      Lookup& lookup = group[search.lookup];
      const Bucket& bucket = table[search.bucket];
      const size_t lane = bucket.lane_of(key(search.lookup));
      const uint64_t missing = lane / kLanes;
      const uint64_t goes_on = missing & bucket.codes[search.flag_lane] >> 63;
      const uint64_t result = (search.bucket * kLanes + lane) | (0 - missing);
      lookup.node = result ^ ((result ^ lookup.node) & (0 - goes_on));
      lookup.weights = bucket.weights[lane % kLanes];

      search.bucket += static_cast<uint32_t>(goes_on);
      if (search.bucket == table.size()) search.bucket = 0;
      prefetch(&table[search.bucket]);
      searches[open] = search;
      open += goes_on;
    };
    for_each_prefetched(
        std::exchange(open, 0), [&](size_t i) { prefetch(&table[searches[i].bucket]); }, step);
    for (size_t run = 1; open > 0; ++run) {
      if (run == kMaxRun) throw_damaged();
      for (size_t i = 0, count = std::exchange(open, 0); i < count; ++i) step(i);
    }
  }
}

// A counting sort on the suffix's rank, then a sort of each suffix's few n-grams on the word.
Ngrams ProbingTable::unpack() const {
  constexpr uint32_t kEmpty = UINT32_MAX;
  struct Entry {
    NgramKey key;
    uint32_t slot;
  };
  Ngrams ngrams{vocabulary_, std::vector<Ngrams::Level>(order())};
  ngrams.levels[0].weights.assign(unigrams(), unigrams() + counts_[0]);
  LargeVector<uint32_t> ranks(counts_[0]);  // By slot, for the order below.
  std::iota(ranks.begin(), ranks.end(), 0);

  for (size_t n = 2; n <= order(); ++n) {
    const Span<const Bucket> table = buckets(n);
    const size_t count = counts_[n - 1];
    LargeVector<Entry> entries;
    entries.reserve(count);
    for (uint32_t slot = 0; slot < table.size() * kLanes; ++slot) {
      if (table[slot / kLanes].code(slot % kLanes) == 0) continue;
      const NgramKey key = table[slot / kLanes].key(slot % kLanes);
      if (key.suffix >= ranks.size() || key.word >= counts_[0]) throw_damaged();
      entries.push_back({key, slot});
    }
    if (entries.size() != count) throw_damaged();

    const auto suffix = [&](size_t i) -> uint32_t& { return entries[i].key.suffix; };
    for_each_prefetched(
        count, [&](size_t i) { prefetch(&ranks[suffix(i)]); },
        [&](size_t i) {
          if ((suffix(i) = ranks[suffix(i)]) == kEmpty) throw_damaged();
        });
    LargeVector<uint32_t> ends(counts_[n - 2] + 1);
    for (size_t i = 0; i < count; ++i) ++ends[suffix(i) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    LargeVector<Entry> sorted(count);
    for_each_prefetched(
        count, [&](size_t i) { prefetch(&ends[suffix(i)]); },
        [&](size_t i) { sorted[ends[suffix(i)]++] = entries[i]; });
    for (size_t rank = 0; rank < count; rank = ends[sorted[rank].key.suffix]) {
      std::sort(sorted.begin() + rank, sorted.begin() + ends[sorted[rank].key.suffix],
                [](const Entry& a, const Entry& b) { return a.key.word < b.key.word; });
    }

    ranks.assign(table.size() * kLanes, kEmpty);
    Ngrams::Level& level = ngrams.levels[n - 1];
    level.keys.reserve(count);
    level.weights.reserve(count);
    for_each_prefetched(
        count,
        [&](size_t rank) {
          prefetch(&ranks[sorted[rank].slot]);
          prefetch(&table[sorted[rank].slot / kLanes]);
        },
        [&](size_t rank) {
          const auto [key, slot] = sorted[rank];
          ranks[slot] = static_cast<uint32_t>(rank);
          level.keys.push_back(key);
          level.weights.push_back(table[slot / kLanes].weights[slot % kLanes]);
        });
  }
  return ngrams;
}

}  // namespace fastnlg
