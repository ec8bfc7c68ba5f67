#pragma once

#include <cstdint>
#include <vector>

#include "runtime/model.hpp"
#include "runtime/span.hpp"
#include "text/sentence.hpp"
#include "text/vocabulary.hpp"

namespace fastnlg {

// Many texts as ids of one vocabulary, for the metrics that look at a corpus as a whole. Ids depend
// on how the pool was put together, so a result may rest only on their equality. Threads fill
// pools side by side, so each has cache lines of its own.
class alignas(64) TokenPool : public Model {
 public:
  // Follows each text. Word w of the vocabulary has the id w + 1.
  static constexpr uint32_t kEnd = 0;

  TokenPool() = default;

  // `weights` says how often each text occurs; empty means once. Throws std::invalid_argument if
  // the three do not fit each other.
  TokenPool(Vocabulary vocabulary, std::vector<uint32_t> ids, std::vector<uint64_t> weights);

  void reserve(size_t tokens) { ids_.reserve(tokens); }
  void add(const Sentence& sentence);
  void append(const TokenPool& other);

  const Vocabulary& vocabulary() const { return vocabulary_; }
  const std::vector<uint32_t>& ids() const { return ids_; }
  const std::vector<uint64_t>& weights() const { return weights_; }

  size_t size() const { return starts_.size() - 1; }
  Ids operator[](size_t text) const {
    return {ids_.data() + starts_[text], starts_[text + 1] - starts_[text] - 1};
  }

 private:
  Vocabulary vocabulary_;
  std::vector<uint32_t> ids_;
  std::vector<uint32_t> starts_{0};
  std::vector<uint64_t> weights_;
};

}  // namespace fastnlg
