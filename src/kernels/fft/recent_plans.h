#pragma once

#include <cstddef>
#include <memory>

namespace nd::kernels {

/// Tables cost more than a transform, so those of recent calls are kept. A plan that is in use is
/// not in the cache, which any allocation may drop.
struct CachedPlan {
  enum class Kind : size_t { kPlain, kHalved, kSingle, kSingleInverse, kDouble, kDoubleInverse };

  CachedPlan(size_t length, Kind kind) : length(length), kind(kind) {}
  virtual ~CachedPlan() = default;
  CachedPlan(const CachedPlan&) = delete;
  CachedPlan& operator=(const CachedPlan&) = delete;

  /// Null if there is none.
  static CachedPlan* take(size_t length, Kind kind);
  static void keep(std::unique_ptr<CachedPlan> plan);

  const size_t length;
  const Kind kind;
};

template <class Plan>
std::unique_ptr<Plan> plan_for(size_t length, CachedPlan::Kind kind) {
  CachedPlan* const kept = CachedPlan::take(length, kind);
  return kept ? std::unique_ptr<Plan>(static_cast<Plan*>(kept))
              : std::make_unique<Plan>(length, kind);
}

}  // namespace nd::kernels
