#include "lm/ngram_collector.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "text/text.hpp"

namespace fastnlg {
namespace {

constexpr uint32_t kAbsent = NgramIndex::kAbsent;

// KenLM's values: the second spelling of <unk>, and its probability where a model has neither.
constexpr std::string_view kCapitalUnknown = "<UNK>";
constexpr float kMissingUnknown = -100;

// A vocabulary cannot hold kTokenEnd. Neither that byte nor its stand-in occurs in UTF-8 text.
std::string storable(std::string_view word) {
  std::string copy(word);
  std::replace(copy.begin(), copy.end(), kTokenEnd, '\xFE');
  return copy;
}

}  // namespace

NgramCollector::NgramCollector(size_t order)
    : ngrams_{marker_vocabulary(), std::vector<Ngrams::Level>(order)},
      indexes_(order),
      is_context_(order) {
  ngrams_.levels[0].weights.assign(kEndWord + 1, {kMissingUnknown, 0});
}

void NgramCollector::add_word(std::string_view word, Weights weights) {
  LargeVector<Weights>& unigrams = ngrams_.levels[0].weights;
  const uint32_t id = ngrams_.vocabulary.add(storable(word));
  if (id == unigrams.size()) {
    unigrams.push_back(weights);
  } else if (id <= kEndWord && !std::exchange(listed_[id], true)) {
    unigrams[id] = weights;
  } else {
    ++duplicates_;
  }
}

void NgramCollector::end_words() {
  for (const uint32_t marker : {kBeginWord, kEndWord}) {
    if (!listed_[marker]) {
      throw std::invalid_argument("the 1-grams lack " +
                                  std::string(ngrams_.vocabulary.word(marker)) +
                                  "; train the model with sentence markers");
    }
  }
  const uint32_t capital = ngrams_.vocabulary.find(kCapitalUnknown);
  if (has_unknown_word() || capital == Vocabulary::kAbsent) return;
  LargeVector<Weights>& unigrams = ngrams_.levels[0].weights;
  unigrams[kUnknownWord] = unigrams[capital];
  unigrams.erase(unigrams.begin() + capital);
  listed_[kUnknownWord] = true;
  const Vocabulary all = std::exchange(ngrams_.vocabulary, Vocabulary());
  for (uint32_t id = 0; id < all.size(); ++id) {
    if (id != capital) ngrams_.vocabulary.add(all.word(id));
  }
}

void NgramCollector::find_words(const std::vector<std::string_view>& words,
                                std::vector<uint32_t>& ids) const {
  const Vocabulary& vocabulary = ngrams_.vocabulary;
  ids.resize(words.size());
  for_each_prefetched(
      words.size(), [&](size_t i) { vocabulary.prefetch(WordKey::of_padded(words[i])); },
      [&](size_t i) {
        ids[i] = vocabulary.find(words[i], WordKey::of_padded(words[i]));
        if (ids[i] != Vocabulary::kAbsent) return;
        ids[i] = words[i] == kCapitalUnknown ? kUnknownWord : vocabulary.find(storable(words[i]));
      });
}

void NgramCollector::reserve(size_t n, size_t count) {
  indexes_[n - 1].reserve(count);
  ngrams_.levels[n - 1].keys.reserve(count);
  ngrams_.levels[n - 1].weights.reserve(count);
}

// The numbers of `count` n-grams of one length that start `stride` words apart. Nothing has the
// suffix kAbsent, so an n-gram that is missing at one order stays so.
void NgramCollector::find_all(size_t length, const uint32_t* words, size_t stride, size_t count,
                              std::vector<uint32_t>& numbers) const {
  numbers.resize(count);
  for (size_t i = 0; i < count; ++i) numbers[i] = words[i * stride + length - 1];
  for (size_t n = 2; n <= length; ++n) {
    const NgramIndex& index = indexes_[n - 1];
    const auto key = [&](size_t i) { return NgramKey{numbers[i], words[i * stride + length - n]}; };
    for_each_prefetched(
        count, [&](size_t i) { index.prefetch(key(i)); },
        [&](size_t i) { numbers[i] = index.find(key(i)); });
  }
}

// A suffix is left absent if the context is, which sends the n-gram down the slow path of add().
void NgramCollector::resolve(size_t n, NgramRun& run) const {
  const size_t count = run.weights.size();
  if (count > 0) {
    find_all(n - 1, run.words.data(), n, count, run.contexts);
    find_all(n - 1, run.words.data() + 1, n, count, run.suffixes);
  }
  for (size_t i = 0; i < count; ++i) {
    if (run.contexts[i] == kAbsent) run.suffixes[i] = kAbsent;
  }
}

void NgramCollector::add(size_t n, const NgramRun& run) {
  NgramIndex& index = indexes_[n - 1];
  Ngrams::Level& level = ngrams_.levels[n - 1];
  for_each_prefetched(
      run.weights.size(), [&](size_t i) { index.prefetch({run.suffixes[i], run.words[i * n]}); },
      [&](size_t i) {
        const uint32_t* words = &run.words[i * n];
        NgramKey key{run.suffixes[i], words[0]};
        uint32_t context = run.contexts[i];
        if (key.suffix == kAbsent) {
          context = find_or_restore(n - 1, words);
          key.suffix = find_or_restore(n - 1, words + 1);
        }
        mark_context(n - 1, context);
        if (index.add(key).second) {
          level.keys.push_back(key);
          level.weights.push_back(run.weights[i]);
        } else {
          ++duplicates_;
        }
      });
}

uint32_t NgramCollector::find_or_restore(size_t n, const uint32_t* words) {
  uint32_t number = words[n - 1];
  for (size_t length = 2; length <= n; ++length) {
    const uint32_t* first = words + n - length;
    const NgramKey key{number, *first};
    const auto [found, is_new] = indexes_[length - 1].add(key);
    if (is_new) {
      const uint32_t context = find_or_restore(length - 1, first);
      mark_context(length - 1, context);
      const LargeVector<Weights>& shorter = ngrams_.levels[length - 2].weights;
      ngrams_.levels[length - 1].keys.push_back(key);
      ngrams_.levels[length - 1].weights.push_back(
          {shorter[number].log10_prob + shorter[context].backoff, 0});
    }
    number = found;
  }
  return number;
}

void NgramCollector::mark_context(size_t n, uint32_t number) {
  std::vector<bool>& marks = is_context_[n - 1];
  if (number >= marks.size()) marks.resize(ngrams_.levels[n - 1].weights.size());
  marks[number] = true;
}

Ngrams NgramCollector::finish() && {
  indexes_.clear();
  if (!has_unknown_word()) mark_context(1, kUnknownWord);  // KenLM keeps its stand-in in states.
  for (size_t n = 1; n < ngrams_.levels.size(); ++n) {
    LargeVector<Weights>& weights = ngrams_.levels[n - 1].weights;
    is_context_[n - 1].resize(weights.size());
    for (size_t i = 0; i < weights.size(); ++i) {
      if (weights[i].backoff == 0 && !is_context_[n - 1][i]) weights[i].backoff = kDeadEnd;
    }
  }
  return std::move(ngrams_);
}

}  // namespace fastnlg
