#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "engine/corpus.hpp"
#include "engine/notice.hpp"
#include "engine/plan.hpp"
#include "engine/rows.hpp"

namespace fastnlg {

// What one kernel found in a corpus.
struct Measurement {
  Rows rows;
  std::vector<Total> totals;
  Notices notices;
};

// Runs every kernel of the plan on every segment, tokenising each text once per reading.
// `progress`, if set, is called on this thread with the number of segments done.
std::vector<Measurement> measure(const Plan& plan, const Corpus& corpus, size_t threads,
                                 const std::function<void(size_t)>& progress = {});

}  // namespace fastnlg
