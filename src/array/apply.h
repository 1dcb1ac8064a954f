#pragma once

#include "array/ndarray.h"
#include "array/tape.h"
#include "core/function_ref.h"

namespace nd {

/// While one exists, ops give the dtype and shape of their results and compute nothing.
class InferenceScope {
 public:
  InferenceScope();
  ~InferenceScope();
  InferenceScope(const InferenceScope&) = delete;
  InferenceScope& operator=(const InferenceScope&) = delete;

 private:
  bool outer_;
};

bool inferring();

/// Whether a primitive may defer its result: see array/deferral.h.
bool deferring();

/// Thrown during inference by an op that cannot even tell the rank of its results.
struct ShapeNotKnown {};

/// While one exists, a primitive may write its result straight into `out`; if that is null, none
/// may.
class OutputOffer {
 public:
  explicit OutputOffer(const NDArray* out);
  ~OutputOffer();
  OutputOffer(const OutputOffer&) = delete;
  OutputOffer& operator=(const OutputOffer&) = delete;

 private:
  const NDArray* outer_;
};

/// Makes a primitive's contiguous result, has `compute` fill it, and records the step for
/// gradients. `compute` is not called during inference or for an empty result.
NDArray apply(const Primitive& primitive, ArraySpan inputs, DType dtype, const Shape& shape,
              FunctionRef<void(const NDArray& out)> compute, const Dims& saved = {});

struct ResultType {
  DType dtype;
  Shape shape;
};

/// The same for several results. `compute` is not called if all are empty.
Arrays apply_many(const Primitive& primitive, ArraySpan inputs,
                  std::initializer_list<ResultType> results,
                  FunctionRef<void(const Arrays& outs)> compute, const Dims& saved = {});

/// The same for a result that shares its input's buffer.
NDArray apply_view(const Primitive& primitive, const NDArray& x, const Shape& shape,
                   const Dims& strides, int64_t offset = 0, const Dims& saved = {});

/// The gradient rule of a result that does not vary with its inputs.
NDArray zero_gradient(const Backward& b);

}  // namespace nd
