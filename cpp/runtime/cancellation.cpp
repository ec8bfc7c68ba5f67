#include "runtime/cancellation.hpp"

#include <utility>

namespace fastnlg {
namespace {

thread_local const std::function<void()>* current_check = nullptr;

}  // namespace

CancellationScope::CancellationScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(current_check, &check_)) {}

CancellationScope::~CancellationScope() { current_check = outer_; }

void poll_cancellation() {
  if (current_check) (*current_check)();
}

}  // namespace fastnlg
