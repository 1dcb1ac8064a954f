#pragma once

#include <cstdint>
#include <span>

namespace nd {

/// Is told as each piece of a run's work ends.
class Profiler {
 public:
  virtual ~Profiler() = default;

  /// The time since the last call went to those graph nodes together.
  virtual void charge(std::span<const uint32_t> nodes) = 0;
};

}  // namespace nd
