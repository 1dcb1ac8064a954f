#pragma once

#include <cstdint>
#include <utility>

namespace nd {

/// While one is on, some primitives return their result before computing it. The first read of its
/// data does that, together with whatever else is pending behind it: see primitives/deferred. So an
/// op must not write to an array that it has passed to another.
class Deferral {
 public:
  explicit Deferral(bool on) : outer_(std::exchange(is_on_, on)) {}
  ~Deferral() { is_on_ = outer_; }
  Deferral(const Deferral&) = delete;
  Deferral& operator=(const Deferral&) = delete;

  static bool is_on() { return is_on_; }
  static void reset() { is_on_ = false; }

  /// With fewer elements, deferring costs more than it saves. Tests lower this.
  static inline int64_t least_size = 2048;

 private:
  static inline bool is_on_ = false;
  bool outer_;
};

}  // namespace nd
