#include "engine/plan.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "match/clipping.hpp"
#include "runtime/bits.hpp"

namespace fastnlg {
namespace {

const Texts& column_if(bool needed, const Texts& column) {
  static const Texts none;
  if (needed && column.empty()) throw std::logic_error("a kernel reads a column that is missing");
  return needed ? column : none;
}

}  // namespace

void notice_oddities(const Segment& segment, const Reading& reading, Notices& notices) {
  Traits any = segment.hypothesis.traits;
  bool empty_reference = false, mixed_forms = false;
  if (reading.references) {
    for (const Sentence& reference : segment.references) {
      any.byte_order_mark |= reference.traits.byte_order_mark;
      any.dropped_letters |= reference.traits.dropped_letters;
      any.unsplit_script |= reference.traits.unsplit_script;
      empty_reference |= reference.empty() && !reference.traits.dropped_letters;
      mixed_forms |= reference.traits.combining_marks != segment.hypothesis.traits.combining_marks;
    }
  }
  if (any.byte_order_mark) notices.add("byte_order_mark");
  if (any.dropped_letters) notices.add("dropped_letters");
  if (any.unsplit_script && !reading.tokenizer.is_automatic()) notices.add("unsplit_script");
  if (empty_reference) notices.add("empty_reference");
  if (mixed_forms && !reading.tokenizer.preparation() &&
      reading.tokenizer.steps().form == NormalForm::none)
    notices.add("combining_marks");
}

void count_matches(Segment& segment, size_t orders, std::vector<int64_t>& memory,
                   Scratch& scratch) {
  int64_t* matches = room_for(memory, segment.references.size() * orders);
  segment.all_matches = matches;
  segment.orders = orders;
  for (const Sentence& reference : segment.references) {
    clipped_matches(segment.hypothesis, {&reference, 1}, segment.id_limit, {matches, orders},
                    scratch);
    matches += orders;
  }
}

Plan::Plan(std::vector<std::shared_ptr<const Kernel>> kernels) : kernels_(std::move(kernels)) {
  for (const auto& kernel : kernels_) {
    std::vector<size_t>& indices = indices_.emplace_back();
    for (const Reading& wanted : kernel->readings()) {
      auto shared = std::find_if(readings_.begin(), readings_.end(), [&](const Reading& reading) {
        // With references, it is they that decide how an automatic tokeniser reads the hypothesis.
        return reading.tokenizer == wanted.tokenizer &&
               (reading.references == wanted.references || !wanted.tokenizer.is_automatic());
      });
      if (shared == readings_.end()) shared = readings_.insert(shared, wanted);
      shared->references |= wanted.references;
      shared->source |= wanted.source;
      shared->ids |= wanted.ids;
      shared->orders = std::max(shared->orders, wanted.orders);
      indices.push_back(static_cast<size_t>(shared - readings_.begin()));
    }
  }
}

PreparedCorpus::PreparedCorpus(const Reading& reading, const Corpus& corpus)
    : corpus_(&corpus),
      hypotheses_(reading.tokenizer, *corpus.hypotheses),
      references_(reading.tokenizer, column_if(reading.references, *corpus.references)),
      sources_(reading.tokenizer, column_if(reading.source, *corpus.sources)) {}

SegmentTexts PreparedCorpus::operator[](size_t segment) const {
  SegmentTexts texts{&hypotheses_[segment], {}, sources_.size() ? &sources_[segment] : nullptr};
  if (references_.size()) {
    const size_t first = corpus_->first_reference(segment);
    texts.references = {&references_[first], corpus_->first_reference(segment + 1) - first};
  }
  return texts;
}

void PreparedCorpus::prefetch(size_t segment) const {
  const auto fetch = [](const Text& text) {
    for (size_t at = 0; at < 192; at += 64)
      fastnlg::prefetch(static_cast<const char*>(text.data) + std::min<size_t>(at, text.size));
  };
  fetch(hypotheses_[segment]);
  if (references_.size()) fetch(references_[corpus_->first_reference(segment)]);
}

void Worker::read(const Plan& plan, size_t index, const SegmentTexts& texts) {
  if (tokenized_.size() < plan.readings().size()) tokenized_.resize(plan.readings().size());
  const Reading& reading = plan.readings()[index];
  auto& [buffer, references, matches, segment] = tokenized_[index];
  const size_t count = reading.references ? texts.references.size() : 0;

  const Tokenizer& tokenizer = reading.tokenizer;
  const bool unspaced =
      tokenizer.reads_as_unspaced(count ? texts.references : Span(texts.hypothesis, 1));
  buffer.clear();
  tokenizer.tokenize(*texts.hypothesis, unspaced, buffer);
  for (size_t at = 0; at < count; ++at) {
    tokenizer.tokenize_reference(texts.references[at], unspaced, buffer);
  }
  if (reading.source) tokenizer.tokenize(*texts.source, buffer);
  if (reading.ids) buffer.intern();

  references.resize(count);
  for (size_t at = 0; at < count; ++at) buffer.get(1 + at, references[at]);
  buffer.get(0, segment.hypothesis);
  segment.references = references;
  if (reading.source) buffer.get(1 + count, segment.source);
  segment.id_limit = buffer.token_count();
  if (reading.orders > 0) count_matches(segment, reading.orders, matches, scratch_);
}

void Worker::fill(const Plan& plan, size_t index, int64_t* row, Notices& notices) {
  const Kernel& kernel = *plan.kernels()[index];
  segments_.clear();
  for (const size_t reading : plan.readings_of(index)) {
    segments_.push_back(&tokenized_[reading].segment);
  }
  notice_oddities(*segments_[0], kernel.readings()[0], notices);
  kernel.fill({segments_.data(), scratch_, notices}, row);
}

}  // namespace fastnlg
