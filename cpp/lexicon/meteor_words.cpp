#include "lexicon/meteor_words.hpp"

#include <charconv>
#include <stdexcept>
#include <string>
#include <utility>

#include "lexicon/fields.hpp"

namespace fastnlg {
namespace {

// Suffixes and their replacements. The first that leaves a known word wins.
constexpr std::pair<std::string_view, std::string_view> kDetachments[] = {
    {"s", ""},      {"ses", "s"}, {"xes", "x"}, {"zes", "z"}, {"ches", "ch"}, {"shes", "sh"},
    {"men", "man"}, {"ies", "y"}, {"es", ""},   {"ed", "e"},  {"ed", ""},     {"ing", "e"},
    {"ing", ""},    {"er", ""},   {"est", ""},  {"er", "e"},  {"est", "e"}};

}  // namespace

// Each synonym file has a word on one line, and its synsets or its irregular forms on the next.
MeteorWords::MeteorWords(std::string_view function_words, std::string_view synsets,
                         std::string_view exceptions) {
  while (!function_words.empty()) function_words_.add(take_line(function_words));

  Lists<uint32_t>::Entries offsets, bases;
  while (!synsets.empty()) {
    const uint32_t word = words_.add(take_line(synsets));
    for (std::string_view line = take_line(synsets), field; !(field = take_field(line)).empty();) {
      uint32_t offset = 0;
      if (std::from_chars(field.data(), field.data() + field.size(), offset).ec != std::errc()) {
        throw std::invalid_argument("english.synsets has a synset that is not a number");
      }
      offsets.push_back({word, offset});
    }
  }
  while (!exceptions.empty()) {
    const uint32_t base = words_.add(take_line(exceptions));
    for (std::string_view line = take_line(exceptions), form; !(form = take_field(line)).empty();) {
      bases.push_back({words_.add(form), base});
    }
  }
  synsets_ = {offsets, words_.size()};
  irregular_bases_ = {bases, words_.size()};
}

void MeteorWords::add_synsets(std::string_view word, WordKey key,
                              std::vector<uint32_t>& synsets) const {
  const auto add = [&](uint32_t id) {
    synsets.insert(synsets.end(), synsets_[id].begin(), synsets_[id].end());
    return !synsets_[id].empty();
  };
  const uint32_t id = words_.find(word, key);
  add(id);
  for (const uint32_t base : irregular_bases_[id]) add(base);
  if (!irregular_bases_[id].empty() || word.size() <= 2 || ends_with(word, "ss")) return;
  for (const auto& [suffix, ending] : kDetachments) {
    if (!ends_with(word, suffix)) continue;
    std::string base(word.substr(0, word.size() - suffix.size()));
    if (add(words_.find(base.append(ending)))) return;
  }
}

}  // namespace fastnlg
