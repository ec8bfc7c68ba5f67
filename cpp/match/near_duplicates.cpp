// Prefix filtering (Chaudhuri et al. 2006). Texts of a and b tokens reach F = t only if they share
// t (a + b) / 2 tokens, so with each text's tokens in order of rarity, their first shared token
// must come early in both. Only those early tokens are indexed and looked up, and only the pairs
// found that way are aligned.

#include "match/near_duplicates.hpp"

#include <algorithm>
#include <vector>

#include "match/lcs.hpp"
#include "runtime/cancellation.hpp"
#include "runtime/parallel.hpp"
#include "text/vocabulary.hpp"

namespace fastnlg {
namespace {

constexpr int64_t kKept = -1;

class Filter {
 public:
  Filter(const Tokenizer& tokenizer, const Texts& texts, double threshold) : threshold_(threshold) {
    const PreparedTexts prepared(tokenizer, texts);
    Vocabulary vocabulary;
    TokenBuffer buffer;
    for (size_t text = 0; text < prepared.size(); ++text) {
      if (text % 1024 == 0) poll_cancellation();
      buffer.clear();
      tokenizer.tokenize(prepared[text], buffer);
      const Sentence sentence = buffer[0];
      for (size_t at = 0; at < sentence.size(); ++at) {
        ids_.push_back(vocabulary.add(sentence.word(at), sentence.key(at)));
      }
      starts_.push_back(ids_.size());
    }
    postings_.resize(vocabulary.size());
    frequencies_.resize(vocabulary.size());
    for (const uint32_t id : ids_) ++frequencies_[id];
  }

  // The first kept text, from index `from` on, that is close to this one.
  int64_t first_match(size_t text, size_t from, Scratch& scratch) const {
    std::vector<uint32_t>& candidates = scratch.get<Buffers>().candidates;
    candidates.clear();
    const size_t size = tokens(text).size();
    for_each_early_token(text, scratch, [&](uint32_t id, uint32_t remaining) {
      const std::vector<Posting>& postings = postings_[id];
      for (auto at = postings.rbegin(); at != postings.rend() && at->text >= from; ++at) {
        if (reaches(std::min(remaining, at->remaining), size + at->size)) {
          candidates.push_back(at->text);
        }
      }
    });
    std::sort(candidates.begin(), candidates.end());
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());

    for (const uint32_t other : candidates) {
      const size_t shared = lcs_length(tokens(text), tokens(other), postings_.size(), scratch);
      if (reaches(shared, size + tokens(other).size())) return other;
    }
    return kKept;
  }

  void keep(size_t text, Scratch& scratch) {
    for_each_early_token(text, scratch, [&](uint32_t id, uint32_t remaining) {
      postings_[id].push_back(
          {static_cast<uint32_t>(text), static_cast<uint32_t>(tokens(text).size()), remaining});
    });
  }

 private:
  struct Posting {
    uint32_t text;
    uint32_t size;
    uint32_t remaining;  // Tokens from this one on: the most that can be shared if it is the first.
  };
  struct Buffers {
    std::vector<uint32_t> by_rarity, candidates;
  };

  Ids tokens(size_t text) const {
    return {ids_.data() + starts_[text], starts_[text + 1] - starts_[text]};
  }

  bool reaches(size_t shared, size_t both_sizes) const {
    return 2 * static_cast<double>(shared) / static_cast<double>(both_sizes) >= threshold_;
  }

  // Stops where even a text made of just the remaining tokens would fall short.
  template <class Visit>
  void for_each_early_token(size_t text, Scratch& scratch, Visit visit) const {
    std::vector<uint32_t>& sorted = scratch.get<Buffers>().by_rarity;
    sorted.assign(tokens(text).begin(), tokens(text).end());
    std::sort(sorted.begin(), sorted.end(), [&](uint32_t a, uint32_t b) {
      return std::pair(frequencies_[a], a) < std::pair(frequencies_[b], b);
    });
    for (size_t at = 0, size = sorted.size(); at < size && reaches(size - at, 2 * size - at);
         ++at) {
      if (at == 0 || sorted[at] != sorted[at - 1])
        visit(sorted[at], static_cast<uint32_t>(size - at));
    }
  }

  double threshold_;
  std::vector<uint32_t> ids_;
  std::vector<size_t> starts_{0};
  std::vector<size_t> frequencies_;
  std::vector<std::vector<Posting>> postings_;  // By token: the kept texts in which it is early.
};

}  // namespace

// Each block is first checked in parallel against what earlier blocks kept, then in order against
// itself.
void find_near_duplicates(const Tokenizer& tokenizer, const Texts& texts, double threshold,
                          int64_t* originals, size_t threads) {
  constexpr size_t kBlock = 2048, kGrain = 16;
  Filter filter(tokenizer, texts, threshold);
  std::vector<Scratch> scratches(worker_count(kBlock, kGrain, threads));

  for (size_t first = 0; first < texts.size(); first += kBlock) {
    const size_t count = std::min(kBlock, texts.size() - first);
    parallel_for(count, kGrain, first == 0 ? 1 : threads,
                 [&](size_t begin, size_t end, size_t thread) {
                   for (size_t text = first + begin; text < first + end; ++text) {
                     originals[text] = filter.first_match(text, 0, scratches[thread]);
                   }
                 });
    for (size_t text = first; text < first + count; ++text) {
      if (text % kGrain == 0) poll_cancellation();
      if (originals[text] == kKept) originals[text] = filter.first_match(text, first, scratches[0]);
      if (originals[text] == kKept) filter.keep(text, scratches[0]);
    }
  }
}

}  // namespace fastnlg
