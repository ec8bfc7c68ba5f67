#include "text/tokenizer.hpp"

#include <map>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "text/lowercase.hpp"
#include "text/porter.hpp"

namespace fastnlg {
namespace {

auto& schemes() {
  static std::map<std::string, std::pair<Scheme, Scheme>> by_name;
  return by_name;
}

void split_at_token_ends(TokenBuffer& buffer) {
  const std::string_view text = buffer.text();
  for (size_t begin = 0, end; (end = text.find(kTokenEnd, begin)) != text.npos; begin = end + 1) {
    buffer.add_token(begin, end);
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
