#include "counts/segment_ngrams.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/cancellation.hpp"

namespace fastnlg {

void SegmentNgrams::start(const Segment& segment, const CountTable& table) {
  segment_ = &segment;
  table_ = &table;
  order_ = 0;
  starts_.assign(1, 0);
  tokens_.clear();
  const auto lay_out = [&](const Sentence& text) {
    tokens_.insert(tokens_.end(), text.ids.begin(), text.ids.end());
    starts_.push_back(static_cast<uint32_t>(tokens_.size()));
  };
  lay_out(segment.hypothesis);
  for (const Sentence& reference : segment.references) lay_out(reference);

  const size_t size = tokens_.size();
  names_.clear();
  names_.resize(size);
  room_for(keys_, size);
  room_for(words_, size);
  room_for(found_, size);
  room_for(found_before_, size);
  room_for(distinct_, size);
  room_for(sought_, size);
}

// As in the Interner, a sparse table lets new and known n-grams share one path.
void SegmentNgrams::next_order() {
  if (name_limit() > 10000) poll_cancellation();
  const unsigned bits = ceil_log2(name_limit() <= 256 ? 8 * name_limit() + 2 : 4 * name_limit());
  const size_t last_slot = (size_t{1} << bits) - 1;
  std::memset(room_for(slots_, last_slot + 1), 0xFF, (last_slot + 1) * sizeof(uint32_t));

  const auto last = static_cast<uint32_t>(order_++);
  const uint32_t* tokens = tokens_.data();
  uint32_t *names = names_.data(), *slots = slots_.data(), *distinct = distinct_.data();
  uint64_t* keys = keys_.data();
  size_t count = 0;
  for (size_t text = 0; text + 1 < starts_.size(); ++text) {
    for (uint32_t at = starts_[text], end = starts_[text + 1]; at + last < end; ++at) {
      const uint64_t key = keys[at] = uint64_t{names[at]} << 32 | tokens[at + last];
      size_t slot = hash_to_bits(key, bits);
      while (keys[std::min(slots[slot], at)] != key) slot = (slot + 1) & last_slot;
      const uint32_t name = std::min(slots[slot], at);
      names[at] = slots[slot] = name;
      distinct[count] = at;
      count += name == at;
    }
  }
  distinct_count_ = count;
  if (order_ == 1) tokens_ = names_;
  found_.swap(found_before_);
}

void SegmentNgrams::look_up_words(Ids names) {
  const Vocabulary& vocabulary = table_->vocabulary();
  spellings_.clear();
  size_t text = 0;
  for (const uint32_t name : names) {
    while (name >= starts_[text + 1]) ++text;
    const Sentence& sentence = text == 0 ? segment_->hypothesis : segment_->references[text - 1];
    const size_t at = name - starts_[text];
    vocabulary.prefetch(spellings_.emplace_back(sentence.word(at), sentence.key(at)).second);
  }
  for (size_t index = 0; index < names.size(); ++index) {
    words_[names[index]] = vocabulary.find(spellings_[index].first, spellings_[index].second);
  }
}

// All cache misses are started before the first is waited for.
void SegmentNgrams::look_up(Ids names) {
  if (order_ == 1) look_up_words(names);
  const auto before = [&](uint32_t name) {
    return order_ == 1 ? Found{UINT32_MAX, CountedNgram::kNoPrefix} : found_before_[prefix(name)];
  };
  const auto last_word = [&](uint32_t name) { return words_[tokens_[name + order_ - 1]]; };

  size_t count = 0;
  for (const uint32_t name : names) {
    found_[name] = {0, 0};
    sought_[count] = name;
    count += before(name).count > 1;
  }
  const Ids sought(sought_.data(), count);
  for (const uint32_t name : sought) {
    table_->shard_of(first_word(name)).prefetch(before(name).number, last_word(name));
  }
  for (const uint32_t name : sought) {
    const CountShard::Slot& slot =
        table_->shard_of(first_word(name)).find(before(name).number, last_word(name));
    found_[name] = {slot.ngram.count, slot.number};
  }
}

}  // namespace fastnlg
