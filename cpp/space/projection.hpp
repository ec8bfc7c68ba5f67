#pragma once

#include <cstddef>
#include <vector>

#include "runtime/large_vector.hpp"
#include "runtime/model.hpp"
#include "runtime/scratch.hpp"
#include "runtime/span.hpp"
#include "space/vectors.hpp"
#include "text/sentence.hpp"
#include "text/tokenizer.hpp"
#include "text/vocabulary.hpp"

namespace fastnlg {

// Maps the sentences of one language into a latent space: each known word adds its weight times
// its vector. A cross-language space is two of these.
class Projection : public Model {
 public:
  static constexpr size_t kMaxDimensions = 4096;

  // One weight and one vector per word. Throws std::invalid_argument if they do not fit.
  Projection(Vocabulary vocabulary, Span<const float> weights, Span<const float> vectors,
             size_t dimensions);

  const Vocabulary& vocabulary() const { return vocabulary_; }
  Span<const float> weights() const { return weights_; }
  size_t dimensions() const { return dimensions_; }

  // Rows are padded with zeros to whole cache lines.
  DenseRows vectors() const { return {vectors_.data(), width_}; }

  // Fills `vector`, padded likewise, and returns how many of the words were known.
  size_t project(const Sentence& sentence, Scratch& scratch, LargeVector<float>& vector) const;

  // The weight of one of a sentence's words. An unknown word counts as the rarest known one.
  float weight(const Sentence& sentence, size_t at) const {
    const uint32_t id = vocabulary_.find(sentence.word(at), sentence.key(at));
    return id == Vocabulary::kAbsent ? unknown_weight_ : weights_[id];
  }

  // Writes dimensions() values per text.
  void project(const Tokenizer& tokenizer, const Texts& texts, float* out, size_t threads) const;

 private:
  Vocabulary vocabulary_;
  std::vector<float> weights_;
  float unknown_weight_ = 1;
  size_t dimensions_;
  size_t width_;
  LargeVector<float> vectors_;
};

}  // namespace fastnlg
