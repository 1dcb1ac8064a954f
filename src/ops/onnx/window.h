#pragma once

#include "ops/registry/arguments.h"
#include "ops/registry/call.h"
#include "primitives/conv/sliding.h"

// The parts of a signature that Window reads.
#define ND_ONNX_STEPS "kernel_shape: ints?, strides: ints?, pads: ints?"
#define ND_ONNX_WINDOW \
  ND_ONNX_STEPS        \
  ", dilations: ints?, auto_pad: 'VALID'|'SAME_UPPER'|'SAME_LOWER'|'NOTSET' = 'NOTSET'"

namespace nd::onnx {

inline constexpr const char* kWindowLimit = "One to three spatial axes.";

/// The attributes of a convolution or a pooling, found by name, as the public ops' options.
class Window {
 public:
  /// x is [batch, channels, ...spatial]. A convolution has weights, which give the kernel's shape.
  Window(const Arguments& arguments, const NDArray& x, const NDArray& weights = {});

  /// The position of a parameter, if the op has it and it has a value.
  std::optional<size_t> find(std::string_view name) const;
  int64_t integer(std::string_view name) const {
    return arguments_.integer(arguments_.schema().index_of(name));
  }
  bool flag(std::string_view name) const { return find(name) && arguments_.boolean(*find(name)); }
  /// An attribute with `each` numbers for each spatial axis, which are `absent` without it.
  Dims per_axis(std::string_view name, int64_t absent, size_t each = 1) const;

  /// The public op of this rank whose name begins so, such as "conv" for conv2d.
  NDArray call(const char* family, std::initializer_list<Given> leading, const Option& first,
               const Option& second = {"layout", "channelsFirst"}) const;

  /// The window over x, and the one whose output has x's sizes.
  Sliding over() const { return slide(false); }
  Sliding onto() const { return slide(true); }

  const Dims& size() const { return size_; }
  std::string_view auto_pad() const { return word_; }

 private:
  Sliding slide(bool transposed) const;
  Given padding() const { return pairs_ ? Given(pairs_) : Given(word_); }

  const Arguments& arguments_;
  NDArray x_;
  size_t rank_;
  Dims size_;
  Dims stride_;
  Dims dilation_;
  const char* word_ = "valid";
  NDArray pairs_;
};

}  // namespace nd::onnx
