#include "array/mode.h"

#include "array/elements.h"
#include "array/interruption.h"

namespace nd {
namespace {

RunMode* current_mode = nullptr;

}  // namespace

RunMode::RunMode(bool training) : training_(training), outer_(std::exchange(current_mode, this)) {}
RunMode::~RunMode() { current_mode = outer_; }

void reset_run_mode() { current_mode = nullptr; }

std::optional<bool> RunMode::training() {
  if (!current_mode) return std::nullopt;
  return current_mode->training_;
}

void RunMode::report(const NDArray& current, const NDArray& next) {
  if (!current_mode || !current.has_data() || !next.has_data()) return;
  current_mode->statistics_.push_back({current, copy_elements(next, current.dtype())});
}

}  // namespace nd
