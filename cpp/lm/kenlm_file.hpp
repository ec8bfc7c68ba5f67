#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lm/ngram_table.hpp"

namespace fastnlg {

// A file that KenLM's build_binary wrote, read from front to back: the header, hashes of the words,
// the n-grams, and perhaps the words' spellings. No part states its size; all follow from the
// header. Every fault throws std::invalid_argument, with a message that can follow the file's name.
class KenlmFile {
 public:
  explicit KenlmFile(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  const std::vector<size_t>& counts() const { return counts_; }

  bool is_trie() const { return type_ >= kTrie; }
  bool has_rest_costs() const { return type_ == kRestProbing; }
  bool is_quantized() const { return type_ == kQuantizedTrie || type_ == kQuantizedArrayTrie; }
  bool has_pointer_arrays() const { return type_ >= kArrayTrie; }

  // The size of a hash table with this many entries.
  uint64_t slots_for(uint64_t count) const;

  size_t position() const { return position_; }
  // The next `count` items of `size` bytes each.
  const char* take(uint64_t count, size_t size = 1);
  // Checks that the rest of the file is what the header promised.
  void finish(size_t words) const;

  static void expect_version(const char* part, uint32_t found, uint32_t known);
  [[noreturn]] static void throw_damaged(const std::string& fault);

 private:
  enum Type { kProbing, kRestProbing, kTrie, kQuantizedTrie, kArrayTrie, kQuantizedArrayTrie };

  void read_signature();

  std::string_view bytes_;
  size_t position_ = 0;
  uint32_t type_;
  float slots_per_entry_;
  bool has_spellings_;
  std::vector<size_t> counts_;
};

// A KenLM binary, used where it lies for as long as `owner` keeps it there. The format has no
// checksum, so damage inside a table can go unseen, but any content is safe to score with.
class KenlmTable : public NgramTable {
 public:
  static std::shared_ptr<KenlmTable> open(std::string_view bytes,
                                          std::shared_ptr<const void> owner);

  size_t order() const final { return counts_.size(); }
  const std::vector<size_t>& counts() const final { return counts_; }
  Markers markers() const final { return markers_; }
  std::string_view bytes() const { return bytes_; }

 protected:
  explicit KenlmTable(const KenlmFile& file) : bytes_(file.bytes()), counts_(file.counts()) {}

  // Whether a bigram ends in this word.
  virtual bool is_suffix(uint32_t word) const = 0;

  // MurmurHash64A (Austin Appleby) with seed 0, by which the file knows a word.
  static uint64_t hash_word(std::string_view word);

  // A log probability is never positive, so the file drops its sign bit or uses it as a flag.
  static float to_log10_prob(uint32_t bits) {
    bits |= uint32_t{1} << 31;
    const auto value = load<float>(&bits);
    return value < -kLargestWeight ? kLogZero : value;
  }

 private:
  std::string_view bytes_;
  std::vector<size_t> counts_;
  Markers markers_{};
  std::shared_ptr<const void> owner_;
};

std::shared_ptr<KenlmTable> read_kenlm_probing(KenlmFile& file);
std::shared_ptr<KenlmTable> read_kenlm_trie(KenlmFile& file);

}  // namespace fastnlg
