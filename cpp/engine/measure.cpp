#include "engine/measure.hpp"

#include <atomic>
#include <mutex>

#include "runtime/parallel.hpp"

namespace fastnlg {

std::vector<Measurement> measure(const Plan& plan, const Corpus& corpus, size_t threads,
                                 const std::function<void(size_t)>& progress) {
  std::vector<PreparedCorpus> prepared;
  for (const Reading& reading : plan.readings()) prepared.emplace_back(reading, corpus);
  std::vector<Measurement> results;
  for (const auto& kernel : plan.kernels()) {
    results.push_back(
        {Rows(corpus.size(), kernel->width()), std::vector<Total>(kernel->width()), {}});
  }

  const size_t grain = grain_for(corpus.size(), corpus.units());
  std::vector<Worker> workers(worker_count(corpus.size(), grain, threads));
  std::mutex merging;
  std::atomic<size_t> done{0};

  parallel_for(corpus.size(), grain, threads, [&](size_t begin, size_t end, size_t thread) {
    Worker& worker = workers[thread];
    std::vector<Notices> notices(results.size());
    for (size_t segment = begin; segment < end; ++segment) {
      for (size_t reading = 0; reading < prepared.size(); ++reading) {
        if (segment + 1 < end) prepared[reading].prefetch(segment + 1);
        worker.read(plan, reading, prepared[reading][segment]);
      }
      for (size_t kernel = 0; kernel < results.size(); ++kernel) {
        worker.fill(plan, kernel, results[kernel].rows[segment], notices[kernel]);
      }
    }
    {
      const std::lock_guard lock(merging);
      for (size_t kernel = 0; kernel < results.size(); ++kernel) {
        results[kernel].rows.add_to(results[kernel].totals, begin, end);
        results[kernel].notices.merge(notices[kernel]);
      }
    }
    done += end - begin;
    if (progress && thread == 0) progress(done);
  });
  return results;
}

}  // namespace fastnlg
