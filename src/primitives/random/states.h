#pragma once

#include "array/primitive.h"
#include "primitives/random/stream.h"

// The states of random streams as an array, so that a gradient can make the same draws again.
namespace nd {

Type states_type(const Streams& streams);

/// These two are no steps: they are for kernels.
NDArray states_of(const Streams& streams);
void set_states(const Streams& streams, const NDArray& states);

/// These two are.
NDArray read_states(const Streams& streams);
void write_states(const Streams& streams, const NDArray& states);

/// While one exists, the streams go on from those states.
class Rewound {
 public:
  Rewound(const Streams& streams, const NDArray& states);
  // NOLINTNEXTLINE(bugprone-exception-escape): packed states need no copy.
  ~Rewound() { set_states(streams_, before_); }
  Rewound(const Rewound&) = delete;
  Rewound& operator=(const Rewound&) = delete;

 private:
  const Streams& streams_;
  NDArray before_;
};

/// Applies a primitive as if the streams had those states, and leaves the streams alone. The states
/// after it replace those given.
Arrays apply_from(NDArray& states, const Streams& streams, const Primitive& primitive,
                  ArraySpan inputs);

/// Keeps streams alive for a primitive.
class HeldStreams {
 public:
  HeldStreams(const Streams& streams = {});

  const Streams& operator*() const { return streams_; }

 private:
  Streams streams_;
  std::vector<Ref<RandomStream>> held_;
};

}  // namespace nd
