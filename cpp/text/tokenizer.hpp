#pragma once

#include <memory>
#include <string>
#include <vector>

#include "text/text.hpp"
#include "text/token_buffer.hpp"

namespace fastnlg {

// A step that only the host language can take, such as a user's tokeniser or Unicode
// normalisation. It runs over a whole column on the calling thread, before any worker starts.
class Preparation {
 public:
  virtual ~Preparation() = default;
  // The result may borrow from `texts`.
  virtual Texts apply(const Texts& texts) const = 0;
  virtual bool same_as(const Preparation& other) const = 0;
};

// Splits the buffer's current text into tokens. It may rewrite the text first.
using Scheme = void (*)(TokenBuffer& buffer);

// Defining one at namespace scope makes a scheme available by name. Where a peer treats references
// differently from hypotheses, `for_references` splits them.
struct RegisterScheme {
  RegisterScheme(const std::string& name, Scheme scheme, Scheme for_references = nullptr);
};

std::vector<std::string> scheme_names();

// The steps from a text to its tokens: preparation, lower-casing, a scheme, stemming.
class Tokenizer {
 public:
  explicit Tokenizer(const std::string& scheme, bool lowercase = false, bool stem = false,
                     std::shared_ptr<const Preparation> preparation = nullptr);

  // Appends a prepared text and its tokens. A text that arrived tokenised skips the scheme.
  void tokenize(const Text& text, TokenBuffer& buffer) const { run(scheme_, text, buffer); }
  void tokenize_reference(const Text& text, TokenBuffer& buffer) const {
    run(reference_scheme_, text, buffer);
  }

  const Preparation* preparation() const { return preparation_.get(); }

  bool operator==(const Tokenizer& other) const;

 private:
  void run(Scheme scheme, const Text& text, TokenBuffer& buffer) const;

  Scheme scheme_;
  Scheme reference_scheme_;
  bool lowercase_;
  bool stem_;
  std::shared_ptr<const Preparation> preparation_;
};

// A column after a tokeniser's preparation. Without one it is the column itself, not a copy.
class PreparedTexts {
 public:
  PreparedTexts(const Tokenizer& tokenizer, const Texts& texts) : texts_(&texts) {
    if (tokenizer.preparation() && !texts.empty()) {
      changed_ = std::make_unique<Texts>(tokenizer.preparation()->apply(texts));
      texts_ = changed_.get();
    }
  }

  const Text& operator[](size_t index) const { return (*texts_)[index]; }
  size_t size() const { return texts_->size(); }
  size_t grain() const { return grain_for(texts_->size(), texts_->units()); }

 private:
  const Texts* texts_;
  std::unique_ptr<Texts> changed_;
};

}  // namespace fastnlg
