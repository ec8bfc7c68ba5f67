#include "engine/corpus.hpp"

#include <algorithm>
#include <utility>

#include "text/raw_text.hpp"

namespace fastnlg {

bool share_segments(const Corpus& one, const Corpus& other) {
  if (&one == &other) return true;
  const auto same = [](const auto& a, const auto& b) {
    return a == b || (a->empty() && b->empty());
  };
  return one.size() == other.size() && same(one.references, other.references) &&
         same(one.sources, other.sources) && one.reference_starts == other.reference_starts;
}

void drop_blank_references(Corpus& corpus) {
  const Texts& given = *corpus.references;
  if (corpus.reference_starts.empty() || std::none_of(given.begin(), given.end(), is_blank_text)) {
    return;
  }
  auto kept = std::make_shared<Texts>();
  kept->keep_alive(corpus.references);
  std::vector<size_t> starts{0};
  for (size_t segment = 0; segment < corpus.size(); ++segment) {
    const size_t first = corpus.first_reference(segment), end = corpus.first_reference(segment + 1);
    for (size_t index = first; index < end; ++index) {
      if (!is_blank_text(given[index])) kept->borrow(given[index]);
    }
    if (kept->size() == starts.back()) kept->borrow(given[first]);
    starts.push_back(kept->size());
  }
  corpus.with_blanks = std::make_shared<Corpus>(corpus);
  corpus.references = std::move(kept);
  corpus.reference_starts = std::move(starts);
}

Corpus with_blank_references(const Corpus& corpus) {
  if (!corpus.with_blanks) return corpus;
  Corpus given = *corpus.with_blanks;
  given.hypotheses = corpus.hypotheses;
  return given;
}

}  // namespace fastnlg
