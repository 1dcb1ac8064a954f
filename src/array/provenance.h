#pragma once

#include <unordered_set>
#include <vector>

#include "array/tape.h"

namespace nd {

/// Watches for the two ways in which a function can depend on its argument unseen by a tape: by
/// using the caller's array in its place, and by reading elements out.
class Provenance {
 public:
  using Values = std::unordered_set<const NDArray::Header*>;

  Provenance();
  ~Provenance() { stop(); }
  Provenance(const Provenance&) = delete;
  Provenance& operator=(const Provenance&) = delete;

  /// Notes from now on what is computed from x, which no tape need follow.
  void trace(const NDArray& x);
  void stop();

  static void record(ArraySpan inputs, ArraySpan outputs);
  /// Says that x's elements have left the module.
  static void note_read(const NDArray& x);

  /// The followed values that were read.
  const Arrays& read() const { return read_; }
  /// Whether any traced array was used, or is one of these.
  bool has_traces(ArraySpan values) const;
  /// The values, and all that they were computed from on the tape or from traced arrays.
  Values sources_of(ArraySpan values, const Tape& tape) const;

 private:
  struct Link {
    Arrays inputs;
    Arrays outputs;
  };

  bool is_active_ = true;
  Arrays traced_;
  std::vector<Link> steps_;
  Arrays read_;
  Provenance* outer_;
};

}  // namespace nd
