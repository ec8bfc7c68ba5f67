// METEOR (Banerjee and Lavie 2005), as NLTK computes it.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "engine/formula.hpp"
#include "engine/kernel.hpp"
#include "lexicon/position_index.hpp"
#include "lexicon/wordnet.hpp"
#include "runtime/cancellation.hpp"
#include "text/porter.hpp"

namespace fastnlg {
namespace {

// Each stage goes through the hypothesis's unmatched words from the right, and gives each the last
// unmatched word of the reference that suits it.
class Aligner {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  void match_words(const Sentence& hypothesis, const Sentence& reference, size_t id_limit) {
    partners_.assign(hypothesis.size(), kNone);
    hypothesis_.assign(hypothesis);
    reference_.assign(reference);
    match_equal(id_limit);
  }

  // From here on the words are their stems, so NLTK looks up "automobil" in WordNet.
  void match_stems() {
    if (finished()) return;
    packed_.clear();
    for (const Side* side : {&hypothesis_, &reference_}) {
      for (const Word& word : side->words) packed_.append(side->text.word(word.token));
    }
    stems_.clear();
    stems_.append({packed_.data(), packed_.size(), Text::Encoding::utf8});
    size_t begin = 0;
    for (const Side* side : {&hypothesis_, &reference_}) {
      for (const Word& word : side->words) {
        const size_t size = side->text.tokens[word.token].size();
        stems_.add_token(begin, begin + porter_stem(stems_.data() + begin, size));
        begin += size;
      }
    }
    stems_.intern();
    uint32_t token = 0;
    for (Side* side : {&hypothesis_, &reference_}) {
      side->text = stems_[0];
      for (Word& word : side->words) word.token = token++;
    }
    match_equal(token);
  }

  // A word suits if one of the other's synsets lists it, unless it is a collocation.
  void match_synonyms(const WordNet& wordnet) {
    if (finished()) return;
    stack_reference();
    by_synset_.clear();
    for (uint32_t at = 0; at < reference_.words.size(); ++at) {
      const std::string_view word = reference_.word(at);
      if (below_[at] != 0 || word.find('_') != word.npos) continue;
      synsets_.clear();
      wordnet.add_synsets_listing(word, synsets_);
      for (const uint32_t synset : synsets_) by_synset_.add(synset, reference_.id(at));
    }
    by_synset_.build();

    for (size_t at = hypothesis_.words.size(); at-- > 0;) {
      if (at % 4096 == 4095) poll_cancellation();
      synsets_.clear();
      wordnet.add_synsets(hypothesis_.word(at), synsets_);
      uint32_t last = 0;
      for (const uint32_t synset : synsets_) {
        by_synset_.find(synset, [&](uint32_t id) { last = std::max(last, tops_[id]); });
      }
      if (last != 0) pair(at, last);
    }
    drop_matched();
  }

  // For each word of the hypothesis, its place in the reference or kNone.
  const std::vector<uint32_t>& partners() const { return partners_; }

 private:
  struct Word {
    uint32_t position;  // kNone once it is matched.
    uint32_t token;     // Of its side's text.
  };

  // The unmatched words of one text.
  struct Side {
    Sentence text;
    std::vector<Word> words;

    void assign(const Sentence& sentence) {
      text = sentence;
      words.resize(text.size());
      for (uint32_t at = 0; at < words.size(); ++at) words[at] = {at, at};
    }
    uint32_t id(size_t at) const { return text.ids[words[at].token]; }
    std::string_view word(size_t at) const { return text.word(words[at].token); }
  };

  bool finished() const { return hypothesis_.words.empty() || reference_.words.empty(); }

  void match_equal(size_t id_limit) {
    room_for(tops_, id_limit);
    stack_reference();
    for (size_t at = hypothesis_.words.size(); at-- > 0;) {
      if (const uint32_t last = tops_[hypothesis_.id(at)]) pair(at, last);
    }
    drop_matched();
  }

  // Equal words of the reference form a stack. They are numbered from 1, and 0 is below them all.
  void stack_reference() {
    below_.resize(reference_.words.size());
    for (uint32_t at = 0; at < below_.size(); ++at) {
      below_[at] = std::exchange(tops_[reference_.id(at)], at + 1);
    }
  }

  void pair(size_t at, uint32_t top) {
    tops_[reference_.id(top - 1)] = below_[top - 1];
    partners_[std::exchange(hypothesis_.words[at].position, kNone)] =
        std::exchange(reference_.words[top - 1].position, kNone);
  }

  void drop_matched() {
    for (size_t at = 0; at < reference_.words.size(); ++at) tops_[reference_.id(at)] = 0;
    for (Side* side : {&hypothesis_, &reference_}) {
      size_t kept = 0;
      for (const Word word : side->words) {
        side->words[kept] = word;
        kept += word.position != kNone;
      }
      side->words.resize(kept);
    }
  }

  Side hypothesis_, reference_;
  std::vector<uint32_t> partners_;
  std::vector<uint32_t> tops_;  // By id; all zero between stages.
  std::vector<uint32_t> below_;
  std::string packed_;
  TokenBuffer stems_;
  std::vector<uint32_t> synsets_;
  PositionIndex by_synset_;
};

// A row is the score, precision and recall against the best reference, in fixed point.
class Meteor : public Kernel {
 public:
  explicit Meteor(const Options& options)
      : Kernel(3, {{options.tokenizer()}}),
        alpha_(options.number("alpha")),
        beta_(options.number("beta")),
        gamma_(options.number("gamma")),
        stem_(options.flag("stem")),
        wordnet_(options.has("wordnet") ? options.model<WordNet>("wordnet") : nullptr) {}

  void fill(const Task& task, int64_t* row) const override {
    Result best;
    for (const Sentence& reference : task.segment().references) {
      const Result result = compare(task, reference);
      if (result.score > best.score || best.precision == 0) best = result;
    }
    row[0] = to_fixed(best.score);
    row[1] = to_fixed(best.precision);
    row[2] = to_fixed(best.recall);
  }

 private:
  struct Result {
    double score = 0;
    double precision = 0;
    double recall = 0;
  };

  Result compare(const Task& task, const Sentence& reference) const {
    const Sentence& hypothesis = task.segment().hypothesis;
    Aligner& aligner = task.scratch.get<Aligner>();
    aligner.match_words(hypothesis, reference, task.segment().id_limit);
    if (stem_) aligner.match_stems();
    if (wordnet_) aligner.match_synonyms(*wordnet_);

    size_t matches = 0, chunks = 0;
    uint32_t previous = Aligner::kNone;
    for (const uint32_t partner : aligner.partners()) {
      const bool matched = partner != Aligner::kNone;
      matches += matched;
      chunks += matched & ((previous == Aligner::kNone) | (partner != previous + 1));
      previous = partner;
    }
    if (matches == 0) return {};
    const double precision = ratio(matches, hypothesis.size());
    const double recall = ratio(matches, reference.size());
    const double mean = precision * recall / (alpha_ * precision + (1 - alpha_) * recall);
    return {(1 - gamma_ * std::pow(ratio(chunks, matches), beta_)) * mean, precision, recall};
  }

  double alpha_, beta_, gamma_;
  bool stem_;
  std::shared_ptr<const WordNet> wordnet_;
};

const RegisterKernel<Meteor> kKernel("meteor");

}  // namespace
}  // namespace fastnlg
