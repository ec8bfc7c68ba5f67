#pragma once

#include <cstddef>
#include <functional>

namespace fastnlg {

// How many workers parallel_for uses at most, for callers that keep state per worker.
size_t worker_count(size_t count, size_t grain, size_t threads);

// Calls body(begin, end, worker) on chunks of `grain` indices that together cover [0, count).
//
// The caller is worker 0. The other threads start here and end here, so nothing is left to hang in
// a forked child. The first exception, cancellation included, stops all workers and is rethrown.
void parallel_for(size_t count, size_t grain, size_t threads,
                  const std::function<void(size_t begin, size_t end, size_t worker)>& body);

}  // namespace fastnlg
