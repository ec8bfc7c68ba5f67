#include "semantic/semantic_table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "text/utf8.hpp"

namespace fastnlg {

SemanticTable::SemanticTable(std::shared_ptr<const SubwordModel> subwords, Vocabulary words,
                             size_t dimensions, Span<const int8_t> vectors,
                             Span<const float> weights)
    : subwords_(std::move(subwords)), words_(std::move(words)), dimensions_(dimensions) {
  const size_t tokens = subwords_ ? subwords_->size() : words_.size();
  const auto sound = [](float weight) { return weight > 0 && weight <= 1e9f; };
  if (tokens == 0 || dimensions == 0 || dimensions > kMaxDimensions || dimensions % 2 != 0 ||
      vectors.size() != tokens * dimensions || weights.size() != tokens ||
      !std::all_of(weights.begin(), weights.end(), sound)) {
    throw std::invalid_argument("the vectors or the weights of the table are damaged");
  }
  vectors_.resize(vectors.size() + dimensions);
  std::copy(vectors.begin(), vectors.end(), vectors_.data());
  weights_.assign(weights.begin(), weights.end());
  weights_.push_back(*std::max_element(weights.begin(), weights.end()));
  foreign_letters_.resize(tokens);
  for (uint32_t id = 0; subwords_ && id < tokens; ++id) {
    const std::string_view piece = subwords_->piece(id);
    if (piece.size() < 4 || piece.substr(0, 2) != "##") continue;
    foreign_letters_[id] = 2 + utf8::decode(&piece[2]).size == piece.size();
  }
}

void SemanticTable::look_up(const Sentence& text, Reader& reader,
                            std::vector<uint32_t>& ids) const {
  const auto unknown = [&](std::string_view spelling) {
    return static_cast<uint32_t>(size() + reader.unknown_.add(spelling));
  };
  ids.clear();
  if (!subwords_) {
    for (size_t at = 0; at < text.size(); ++at) {
      const uint32_t id = words_.find(text.word(at), text.key(at));
      ids.push_back(id == Vocabulary::kAbsent ? unknown(text.word(at)) : id);
    }
    return;
  }
  subwords_->encode(text.text, ids, reader.subwords_);
  size_t seen = 0;
  for (uint32_t& id : ids) {
    if (id == subwords_->unknown_id()) id = unknown(reader.subwords_.unknown_text(seen++));
  }
}

std::string_view SemanticTable::spelling(uint32_t id, const Reader& reader) const {
  if (id >= size()) return reader.unknown_.word(static_cast<uint32_t>(id - size()));
  return subwords_ ? subwords_->piece(id) : words_.word(id);
}

}  // namespace fastnlg
