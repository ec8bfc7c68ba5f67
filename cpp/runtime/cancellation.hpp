#pragma once

#include <functional>

namespace fastnlg {

// While alive, makes poll_cancellation() on this thread run `check`, which throws to stop the work.
class CancellationScope {
 public:
  explicit CancellationScope(std::function<void()> check);
  ~CancellationScope();
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;

 private:
  std::function<void()> check_;
  const std::function<void()>* outer_;
};

// Any loop that can run long calls this every few milliseconds. It costs about one clock read.
void poll_cancellation();

}  // namespace fastnlg
