#pragma once

#include "kernels/conv/lanes.h"

// Each rule follows kWidth results through their windows. It begins with the values of the first
// tap, meets those of the others, and ends with the results. `starts` are the first tap's
// positions.
namespace nd::kernels {

template <class T, size_t kWidth = kLanes<T>>
struct Maximum {
  using Lanes = Vector<T, kWidth>;
  using Flags = decltype(Lanes{} != Lanes{});

  void begin(Lanes values) {
    best = values;
    is_nan = best != best;
  }
  void meet(Lanes values, uint32_t) {
    is_nan |= values != values;
    best = best < values ? values : best;
  }
  Flags end(Vector<int32_t, kWidth>, T) const { return __builtin_bit_cast(Flags, best) | is_nan; }

  Lanes best;
  Flags is_nan;  // cheaper than a maximum that knows NaN: a lane of all ones is one
};

template <class T, size_t kWidth = kLanes<T>>
struct FirstMaximum {
  using Lanes = Vector<T, kWidth>;
  using Flags = decltype(Lanes{} != Lanes{});
  using Positions = Vector<int32_t, kWidth>;

  void begin(Lanes values) {
    best = values;
    best_tap = Flags{};
  }
  void meet(Lanes values, uint32_t tap) {
    const Flags keeps = (values <= best) | (best != best);
    best = keeps ? best : values;
    best_tap = keeps ? best_tap : Flags{} + static_cast<int32_t>(tap);
  }
  Positions end(Positions starts, T) const {
    return __builtin_convertvector(best_tap, Positions) + starts;
  }

  Lanes best;
  Flags best_tap;
};

template <class T, class Sum = T, size_t kWidth = kLanes<T>>
struct Average {
  using Lanes = Vector<T, kWidth>;
  using Sums = Vector<Sum, kWidth>;

  void begin(Lanes values) { sum = __builtin_convertvector(values, Sums); }
  void meet(Lanes values, uint32_t) { sum += __builtin_convertvector(values, Sums); }
  Lanes end(Vector<int32_t, kWidth>, T divisor) const {
    return __builtin_convertvector(sum / static_cast<Sum>(divisor), Lanes);
  }

  Sums sum;
};

}  // namespace nd::kernels
