#include "subwords/bert_normalizer.hpp"

#include <algorithm>

#include "subwords/ascii.hpp"
#include "subwords/characters.hpp"
#include "text/decomposition.hpp"
#include "text/utf8.hpp"

namespace fastnlg::subwords {
namespace {

// Passes each character through all the stages at once.
class Writer {
 public:
  Writer(const BertNormalizer& stages, std::string& out) : stages_(stages), out_(out) {}

  void add_ascii(std::string_view text) {
    flush_marks();
    const size_t start = out_.size();
    char* bytes = out_.append(text).data() + start;
    if (!stages_.lowercase) return;
    for (size_t at = 0; at < text.size(); ++at) {
      bytes[at] = static_cast<char>(bytes[at] + (static_cast<uint8_t>(bytes[at] - 'A') < 26) * 32);
    }
  }

  void add(char32_t c) {
    const uint8_t traits = characters_[c].traits;
    if (stages_.clean && traits & (kControl | kWhiteSpace)) {
      if (!(traits & kControl)) add_part(' ');
      return;
    }
    const bool is_padded = stages_.pad_ideographs && traits & kIdeograph;
    if (is_padded) add_part(' ');
    if (stages_.strip_accents && traits & kDecomposes) {
      parts_.clear();
      append_decomposition(c, parts_);
      for (const char32_t part : parts_) add_part(part);
    } else {
      add_part(c);
    }
    if (is_padded) add_part(' ');
  }

  // NFD sorts each run of combining characters. The few that are not accents wait here for that.
  void flush_marks() {
    if (marks_.empty()) return;
    std::stable_sort(marks_.begin(), marks_.end(), [](char32_t one, char32_t other) {
      return combining_class(one) < combining_class(other);
    });
    for (const char32_t mark : marks_) utf8::append(mark, out_);
    marks_.clear();
  }

 private:
  void add_part(char32_t c) {
    const uint8_t traits = characters_[c].traits;
    if (stages_.strip_accents) {
      if (!(traits & kCombines)) flush_marks();
      if (traits & kAccent) return;
      if (traits & kCombines) return marks_.push_back(c);
    }
    if (stages_.lowercase && traits & kHasLowercase) return append_lowercase(c, out_);
    utf8::append(c, out_);
  }

  const BertNormalizer& stages_;
  std::string& out_;
  Characters characters_;
  std::u32string parts_, marks_;
};

}  // namespace

void BertNormalizer::apply(std::string_view text, std::string& out) const {
  Writer writer(*this, out);
  while (!text.empty()) {
    if (is_printable_ascii(text[0])) {
      const size_t size = count_printable_ascii(text);
      writer.add_ascii(text.substr(0, size));
      text.remove_prefix(size);
    } else {
      const utf8::Character character = utf8::decode(text.data());
      writer.add(character.code);
      text.remove_prefix(character.size);
    }
  }
  writer.flush_marks();
}

}  // namespace fastnlg::subwords
