#include "text/tokenizer.hpp"

#include <map>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "runtime/bits.hpp"
#include "text/lowercase.hpp"
#include "text/porter.hpp"

namespace fastnlg {
namespace {

auto& schemes() {
  static std::map<std::string, std::pair<Scheme, Scheme>> by_name;
  return by_name;
}

// A bit for each of 64 bytes that is kTokenEnd.
uint64_t token_ends(const char* bytes) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t ends = 0;
  for (size_t at = 0; at < kWordBits; at += 8) {
    const auto word = load<uint64_t>(bytes + at);
    const uint64_t full = (((word & 0x7F * kOnes) + kOnes) & word) >> 7 & kOnes;
    ends |= full * 0x0102040810204080 >> 56 << at;
  }
  return ends;
}

// The last block reaches into the buffer's padding.
void split_at_token_ends(TokenBuffer& buffer) {
  const std::string_view text = buffer.text();
  const uint32_t offset = buffer.offset();
  for (uint32_t first = 0, begin = offset; first < text.size(); first += kWordBits) {
    Token* tokens = buffer.token_room(kWordBits);
    size_t count = 0;
    for (uint64_t ends = token_ends(text.data() + first); ends != 0; ends &= ends - 1) {
      const uint32_t end = offset + first + lowest_bit(ends);
      tokens[count++] = {begin, end};
      begin = end + 1;
    }
    buffer.commit_tokens(count);
  }
}

// As rouge-score, which leaves words of up to three letters alone.
void stem_long_words(TokenBuffer& buffer) {
  for (Token& token : buffer.tokens()) {
    if (token.size() > 3) {
      token.end = token.begin + static_cast<uint32_t>(porter_stem(buffer.at(token), token.size()));
    }
  }
}

}  // namespace

RegisterScheme::RegisterScheme(const std::string& name, Scheme scheme, Scheme for_references) {
  schemes()[name] = {scheme, for_references ? for_references : scheme};
}

std::vector<std::string> scheme_names() {
  std::vector<std::string> names;
  for (const auto& entry : schemes()) names.push_back(entry.first);
  return names;
}

Tokenizer::Tokenizer(const std::string& scheme, bool lowercase, bool stem,
                     std::shared_ptr<const Preparation> preparation)
    : lowercase_(lowercase), stem_(stem), preparation_(std::move(preparation)) {
  const auto found = schemes().find(scheme);
  if (found == schemes().end()) throw std::invalid_argument("unknown tokeniser " + scheme);
  std::tie(scheme_, reference_scheme_) = found->second;
}

void Tokenizer::run(Scheme scheme, const Text& text, TokenBuffer& buffer) const {
  buffer.append(text);
  if (lowercase_) lowercase(buffer);
  (text.encoding == Text::Encoding::tokens ? split_at_token_ends : scheme)(buffer);
  if (stem_) stem_long_words(buffer);
}

bool Tokenizer::operator==(const Tokenizer& other) const {
  const bool same_preparation = preparation_ && other.preparation_
                                    ? preparation_->same_as(*other.preparation_)
                                    : preparation_ == other.preparation_;
  return scheme_ == other.scheme_ && lowercase_ == other.lowercase_ && stem_ == other.stem_ &&
         same_preparation;
}

}  // namespace fastnlg
