#pragma once

#include <cstddef>

#include "engine/formula.hpp"
#include "engine/kernel.hpp"
#include "text/text.hpp"

namespace fastnlg {

// Writes the score of each hypothesis against each reference, a row per hypothesis, tokenising each
// text once.
void pairwise(const Kernel& kernel, const Formula& formula, size_t output, const Texts& hypotheses,
              const Texts& references, double* scores, size_t threads);

}  // namespace fastnlg
