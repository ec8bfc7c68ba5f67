// N-gram matches with the references after each token of a hypothesis, for the cost of one pass.

#include "match/prefix_matches.hpp"

#include <algorithm>
#include <vector>

#include "runtime/bits.hpp"
#include "runtime/cancellation.hpp"

namespace fastnlg {
namespace {

// The references' n-grams of one order. An n-gram is its last token and the slot that the tokens
// before it had at the order below, so equality is exact.
class NgramSlots {
 public:
  struct Slot {
    uint64_t key = 0;      // 0 when empty.
    uint32_t allowed = 0;  // The most that one reference has.
    uint32_t counted = 0;  // In the reference at hand.
  };

  void reset(size_t ngrams) {
    bits_ = ceil_log2(4 * ngrams + 2);
    slots_.assign(size_t{1} << bits_, Slot());
  }

  static uint64_t key_of(uint32_t context, uint32_t id) {
    return uint64_t{context} << 32 | (id + 1);
  }

  // The slot that holds the key, or the empty one where it belongs.
  uint32_t find(uint64_t key) const {
    size_t at = hash_to_bits(key, bits_);
    while (slots_[at].key != key && slots_[at].key != 0) at = (at + 1) & (slots_.size() - 1);
    return static_cast<uint32_t>(at);
  }

  Slot& operator[](uint32_t at) { return slots_[at]; }

 private:
  std::vector<Slot> slots_;
  unsigned bits_ = 1;
};

struct Buffers {
  NgramSlots slots;
  std::vector<uint32_t> of_references, of_hypothesis;  // The slot of the n-gram that starts here.
};

constexpr uint32_t kAbsent = UINT32_MAX;

// Extends the n-grams that start in a reference by one token, to `order`.
void count_reference(Ids ids, size_t order, uint32_t* starts, NgramSlots& slots) {
  for (size_t at = 0; at + order <= ids.size(); ++at) {
    const uint64_t key = NgramSlots::key_of(starts[at], ids[at + order - 1]);
    NgramSlots::Slot& slot = slots[starts[at] = slots.find(key)];
    slot.key = key;
    slot.allowed = std::max(slot.allowed, ++slot.counted);
  }
  for (size_t at = 0; at + order <= ids.size(); ++at) slots[starts[at]].counted = 0;
}

}  // namespace

void prefix_clipped_matches(Ids hypothesis, Span<const Sentence> references, size_t orders,
                            uint32_t* matches, Scratch& scratch) {
  auto& [slots, of_references, of_hypothesis] = scratch.get<Buffers>();
  size_t tokens = 0;
  for (const Sentence& reference : references) tokens += reference.size();
  of_references.assign(tokens, 0);
  of_hypothesis.assign(hypothesis.size(), 0);
  std::fill_n(matches, orders * hypothesis.size(), 0);

  for (size_t order = 1; order <= orders; ++order, matches += hypothesis.size()) {
    if (tokens + hypothesis.size() > 4096) poll_cancellation();
    slots.reset(tokens);
    uint32_t* starts = of_references.data();
    for (const Sentence& reference : references) {
      count_reference(reference.ids, order, starts, slots);
      starts += reference.size();
    }

    uint32_t found = 0;
    for (size_t end = order - 1; end < hypothesis.size(); ++end) {
      uint32_t& start = of_hypothesis[end + 1 - order];
      if (start != kAbsent) {
        const uint32_t at = slots.find(NgramSlots::key_of(start, hypothesis[end]));
        const bool hit = slots[at].allowed > 0;
        slots[at].allowed -= hit;
        found += hit;
        start = slots[at].key != 0 ? at : kAbsent;
      }
      matches[end] = found;
    }
    if (found == 0) return;  // Then no longer n-gram matches either.
  }
}

}  // namespace fastnlg
