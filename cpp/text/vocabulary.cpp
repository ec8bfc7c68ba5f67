#include "text/vocabulary.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "text/text.hpp"

namespace fastnlg {

Vocabulary Vocabulary::unpack(std::string_view packed) {
  Vocabulary vocabulary;
  const auto words = static_cast<size_t>(std::count(packed.begin(), packed.end(), kTokenEnd));
  const unsigned bits = ceil_log2(2 * words + 16);
  vocabulary.slots_.resize(size_t{1} << bits);
  vocabulary.shift_ = kWordBits - bits;
  for (size_t id = 0; !packed.empty(); ++id) {
    const size_t end = packed.find(kTokenEnd);
    if (end == packed.npos || vocabulary.add(packed.substr(0, end)) != id) {
      throw std::invalid_argument("the stored vocabulary is damaged");
    }
    packed.remove_prefix(end + 1);
  }
  return vocabulary;
}

uint32_t Vocabulary::insert(size_t slot, std::string_view new_word, WordKey key) {
  if (size() == kAbsent) throw std::length_error("a vocabulary holds fewer than 2^32 words");
  const auto id = static_cast<uint32_t>(size());
  slots_[slot] = {key, id};
  packed_.append(new_word).push_back(kTokenEnd);
  starts_.push_back(packed_.size());

  if (2 * size() > slots_.size()) {
    const LargeVector<Slot> old = std::exchange(slots_, LargeVector<Slot>(2 * slots_.size()));
    --shift_;
    for (const Slot& kept : old) {
      if (kept.id != kAbsent) slots_[locate(word(kept.id), kept.key)] = kept;
    }
  }
  return id;
}

}  // namespace fastnlg
