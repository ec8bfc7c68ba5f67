#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "engine/formula.hpp"
#include "engine/kernel.hpp"
#include "runtime/span.hpp"
#include "text/text.hpp"

namespace fastnlg {

// A column cut into lists: list i is the texts from starts[i] up to starts[i + 1].
struct TextLists {
  const Texts& texts;
  Span<const int64_t> starts;
};

// Scores many hypotheses against many references, tokenising each text once.
struct PairScorer {
  // Writes the score of each pair, a row per hypothesis.
  Notices matrix(const Texts& hypotheses, const Texts& references, double* scores,
                 size_t threads) const;

  // Writes each hypothesis's mean score against the references in the list of the same number.
  Notices means(const TextLists& hypotheses, const TextLists& references, double* means,
                size_t threads) const;

  std::shared_ptr<const Kernel> kernel;
  std::shared_ptr<const Formula> formula;
  size_t output;
};

}  // namespace fastnlg
