#include "runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <system_error>
#include <vector>

#include "runtime/cancellation.hpp"

namespace fastnlg {
namespace {

// Unwinds a worker whose job has failed elsewhere.
struct Abandoned {};

}  // namespace

size_t worker_count(size_t count, size_t grain, size_t threads) {
  return std::max<size_t>(1, std::min(threads, (count + grain - 1) / grain));
}

void parallel_for(size_t count, size_t grain, size_t threads,
                  const std::function<void(size_t, size_t, size_t)>& body) {
  std::atomic<size_t> next{0};
  std::atomic<bool> failed{false};

  const auto work = [&](size_t worker) {
    for (size_t begin; !failed && (begin = next.fetch_add(grain)) < count;) {
      poll_cancellation();
      body(begin, std::min(begin + grain, count), worker);
    }
  };
  const auto help = [&](size_t worker) {
    const CancellationScope scope([&] {
      if (failed) throw Abandoned{};
    });
    try {
      work(worker);
    } catch (const Abandoned&) {
    } catch (...) {
      failed = true;
      throw;
    }
  };

  std::vector<std::future<void>> helpers;  // Each joins its thread when destroyed.
  try {
    try {
      for (size_t worker = 1; worker < worker_count(count, grain, threads); ++worker) {
        helpers.push_back(std::async(std::launch::async, help, worker));
      }
    } catch (const std::system_error&) {
      // The system allows no more threads; those that started share the work.
    }
    work(0);
    for (auto& helper : helpers) {
      while (helper.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
        poll_cancellation();
      }
      helper.get();
    }
  } catch (...) {
    failed = true;
    throw;
  }
}

}  // namespace fastnlg
