#pragma once

#include <cmath>

#include "kernels/linalg/layer.h"
#include "primitives/deferred/steps.h"

namespace nd {

/// What a product's kernel does to each sum before storing it: steps by channel that fit Finish in
/// their own order, so that they round as they would apart. So go a bias, a batch norm and ReLU's
/// kin.
class Epilogue {
 public:
  /// The bias may be null.
  Epilogue(DType dtype, int64_t channels, const NDArray& bias);

  /// Takes on a step that reads the result so far from `source`, or returns false unchanged.
  bool absorb(const Step& step, const Buffer* source);

  template <class T>
  kernels::Finish<T> finish() const {
    return {rows_.data<T>(), used_rows_ > 1 ? stride() : 0, static_cast<T>(low_),
            static_cast<T>(high_)};
  }

 private:
  enum Row : uint8_t { kBias, kCentring, kScale, kShift, kRows };

  size_t stride() const { return channels_ + kernels::Finish<float>::kPadding; }
  NDArray row(int64_t index) const;
  void set_row(int64_t index, const NDArray& values);
  bool bound(const Step& step, size_t main);
  bool combine(const Step& step, size_t main);

  size_t channels_;
  NDArray rows_;
  int used_rows_ = 0;
  double low_ = -INFINITY;
  double high_ = INFINITY;
};

/// A convolution or a matrix product, whose last axis is its channels.
struct Product : Recipe {
  Product(DType dtype, Shape shape) : Recipe(Kind::kProduct, dtype, std::move(shape)) {}

  void fill(Buffer& buffer) override { buffer.settle(*compute(epilogue()).buffer()); }

  /// The inputs are the data, the weights, and perhaps a bias.
  Epilogue epilogue() const {
    return {dtype, shape.back(), inputs.size() > 2 ? inputs[2] : NDArray()};
  }
  virtual NDArray compute(const Epilogue& epilogue) const = 0;
};

/// Computes the inputs now: nothing before a product runs together with it.
NDArray defer_product(std::unique_ptr<Product> product, ArraySpan inputs);

}  // namespace nd
