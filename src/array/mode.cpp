#include "array/mode.h"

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

void RunMode::report(Statistic statistic) {
  if (current_mode) current_mode->statistics_.push_back(std::move(statistic));
}

std::vector<Statistic> RunMode::take_statistics() {
  return current_mode ? std::exchange(current_mode->statistics_, {}) : std::vector<Statistic>();
}

}  // namespace nd
