#pragma once

#include "kernels/random/draws.h"
#include "kernels/random/streams.h"

namespace nd::kernels {

/// Where each element's blocks start in TensorFlow's Poisson and gamma kernels, whose output is
/// sample-major but whose stream is parameter-major.
class ParameterMajorOffsets {
 public:
  ParameterMajorOffsets(const Draws& out, size_t first)
      : parameters_(out.parameters),
        parameter_(first % parameters_),
        step_(kBlocksPerElement * out.samples),
        offset_(step_ * parameter_ + kBlocksPerElement * (first / parameters_)) {}

  uint64_t next() {
    const uint64_t offset = offset_;
    offset_ += step_;
    if (++parameter_ == parameters_) {
      parameter_ = 0;
      offset_ += kBlocksPerElement - step_ * parameters_;
    }
    return offset;
  }

 private:
  size_t parameters_;
  size_t parameter_;
  uint64_t step_;
  uint64_t offset_;
};

}  // namespace nd::kernels
