#pragma once

#include <utility>

namespace nd {

/// While one exists, what is allocated will never be freed. The module's allocator keeps such
/// blocks apart, where they cannot split its free memory.
class Lasting {
 public:
  Lasting() : outer_(std::exchange(is_on_, true)) {}
  ~Lasting() { is_on_ = outer_; }
  Lasting(const Lasting&) = delete;
  Lasting& operator=(const Lasting&) = delete;

  static bool is_on() { return is_on_; }
  static void reset() { is_on_ = false; }

 private:
  static inline bool is_on_ = false;
  bool outer_;
};

/// Makes a table that is built on first use and then kept.
template <class Make>
auto make_lasting(Make make) {
  const Lasting lasting;
  return make();
}

}  // namespace nd
