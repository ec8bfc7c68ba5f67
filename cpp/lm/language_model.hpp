#pragma once

#include <cstddef>

#include "runtime/model.hpp"
#include "runtime/scratch.hpp"
#include "text/sentence.hpp"

namespace fastnlg {

struct SentenceScore {
  double log10_prob = 0;          // Of the words and </s>, given <s>. Always finite.
  size_t unknown = 0;             // Words that were scored as <unk>.
  double unknown_log10_prob = 0;  // Their part of log10_prob.
  bool markers = false;           // Whether the text itself held <s> or </s>.
};

// A back-off n-gram model, whatever its storage. It reads words, not Sentence::ids.
class LanguageModel : public Model {
 public:
  virtual size_t order() const = 0;
  virtual SentenceScore score(const Sentence& sentence, Scratch& scratch) const = 0;
};

}  // namespace fastnlg
