#include "match/variety.hpp"

#include <vector>

#include "match/clipping.hpp"
#include "runtime/bits.hpp"

namespace fastnlg {
namespace {

struct Table {
  std::vector<uint32_t> slots;   // One more than the position where an n-gram first occurs.
  std::vector<uint32_t> counts;  // By that position.
};

}  // namespace

Variety variety_of(Ids ids, size_t order, Scratch& scratch) {
  const auto ngrams = static_cast<uint32_t>(ngram_count(ids.size(), order));
  const unsigned bits = ceil_log2(std::max<size_t>(256, 2 * size_t{ngrams}));
  auto& [slots, counts] = scratch.get<Table>();
  slots.assign(size_t{1} << bits, 0);
  counts.assign(ngrams, 0);

  for (uint32_t at = 0; at < ngrams; ++at) {
    const Ids ngram = ids.slice(at, order);
    uint64_t hash = 0;
    for (const uint32_t id : ngram) hash = (hash ^ hash >> 32 ^ id) * 0x9E3779B97F4A7C15 + 1;
    size_t slot = hash >> (kWordBits - bits);
    while (slots[slot] && !std::equal(ngram.begin(), ngram.end(), &ids[slots[slot] - 1])) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    if (!slots[slot]) slots[slot] = at + 1;
    ++counts[slots[slot] - 1];
  }

  Variety variety;
  uint64_t singletons = 0;
  for (const uint32_t count : counts) {
    singletons += count == 1;
    if (count > 1) variety.add(count);
  }
  variety.add(1, singletons);
  return variety;
}

}  // namespace fastnlg
