#include "array/mode.h"

namespace nd {

std::optional<bool> RunMode::training() {
  if (!context.run_mode) return std::nullopt;
  return context.run_mode->training_;
}

void RunMode::report(Statistic statistic) {
  if (context.run_mode) context.run_mode->statistics_.push_back(std::move(statistic));
}

std::vector<Statistic> RunMode::take_statistics() {
  RunMode* const mode = context.run_mode;
  return mode ? std::exchange(mode->statistics_, {}) : std::vector<Statistic>();
}

}  // namespace nd
