#include "kernels/fft/recent_plans.h"

#include <algorithm>

#include "core/cache.h"

namespace nd::kernels {
namespace {

constexpr size_t kKeptPlans = 6;

class RecentPlans : public Cache {
 public:
  CachedPlan* take(size_t length, CachedPlan::Kind kind) {
#pragma clang loop unroll(disable)
    for (auto& plan : kept_) {
      if (plan && plan->length == length && plan->kind == kind) return plan.release();
    }
    return nullptr;
  }

  void keep(std::unique_ptr<CachedPlan> plan) {
    auto* const vacant = std::find(std::begin(kept_), std::end(kept_), nullptr);
    (vacant != std::end(kept_) ? *vacant : kept_[replaced_++ % kKeptPlans]) = std::move(plan);
    list();
  }

  void drop() override {
#pragma clang loop unroll(disable)
    for (auto& plan : kept_) plan.reset();
  }

 private:
  std::unique_ptr<CachedPlan> kept_[kKeptPlans];
  size_t replaced_ = 0;
};

RecentPlans recent_plans;

}  // namespace

CachedPlan* CachedPlan::take(size_t length, Kind kind) { return recent_plans.take(length, kind); }
void CachedPlan::keep(std::unique_ptr<CachedPlan> plan) { recent_plans.keep(std::move(plan)); }

}  // namespace nd::kernels
