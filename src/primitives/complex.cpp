#include "primitives/complex.h"

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/complex/elementwise.h"
#include "primitives/batch.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/map.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

bool lies_as_complex(const NDArray& pairs) {
  if (inferring() || pairs.size() == 0) return true;
  bool is_even = pairs.header().offset % (2 * size_of(pairs.dtype())) == 0;
  for (size_t axis = 0; axis + 1 < pairs.ndim(); ++axis) is_even &= pairs.strides()[axis] % 2 == 0;
  return is_even && pairs.strides().back() == 1;
}

NDArray regroup(const NDArray& x) {
  return is_complex(x.dtype()) ? view_as_real(x) : view_as_complex(x);
}

/// Between complex numbers and pairs, in either direction.
struct Regroup {
  static constexpr Traits traits{"regroup_parts"};

  Layout view(ArraySpan inputs) const {
    return {.exists = is_complex(inputs[0].dtype()) || lies_as_complex(inputs[0]),
            .regroups_parts = true};
  }
  NDArray vjp(const Backward& b) const { return regroup(b.grad()); }
  NDArray batch(const Batch& batch) const { return regroup(batch.input()); }
};

NDArray part_of(const NDArray& z, int64_t part) {
  return squeeze(narrow(view_as_real(z), z.ndim(), part, 1), {-1});
}

constexpr MapRule kJoin{"complex", [](const Backward& b) {
                          return part_of(b.grad(), static_cast<int64_t>(b.index()));
                        }};
constexpr MapRule kConjugate{"conj", [](const Backward& b) { return conj(b.grad()); }};

}  // namespace

NDArray view_as_real(const NDArray& z) {
  if (!is_complex(z.dtype())) fail(ErrorCode::kDType, "expected complex numbers, got ", z.dtype());
  return apply(Regroup{}, {&z, 1});
}

NDArray view_as_complex(const NDArray& pairs) {
  const bool are_parts = is_float(pairs.dtype()) && !is_half(pairs.dtype());
  if (!are_parts || pairs.ndim() == 0 || !sizes_agree(pairs.dim(-1), 2)) {
    fail(are_parts ? ErrorCode::kShape : ErrorCode::kDType,
         "expected pairs [..., 2] of float32 or float64, got ", describe(pairs));
  }
  return apply(Regroup{}, {lies_as_complex(pairs) ? pairs : copy(pairs)});
}

NDArray make_complex(const NDArray& re, const NDArray& im) {
  const DType dtype = complex_for(result_dtype({re, im}));
  const DType part = real_for(dtype);
  return map_elements(kJoin, {kernels::kJoinParts[dtype], {part, part}, dtype},
                      {adapt(re, part), adapt(im, part)}, dtype);
}

NDArray as_complex(const NDArray& x) { return astype(x, complex_for(x.dtype())); }

NDArray real(const NDArray& z) { return is_complex(z.dtype()) ? part_of(z, 0) : z; }

NDArray imag(const NDArray& z) {
  return is_complex(z.dtype()) ? part_of(z, 1) : filled(z.shape(), 0.0, z.dtype());
}

NDArray conj(const NDArray& z) {
  const DType dtype = z.dtype();
  if (!is_complex(dtype)) return z;
  return map_elements(kConjugate, {kernels::kConjugate[dtype], {dtype}, dtype}, {&z, 1}, dtype);
}

NDArray squared_magnitude(const NDArray& z) {
  return is_complex(z.dtype()) ? square(real(z)) + square(imag(z)) : square(z);
}

NDArray times_i(const NDArray& z) { return make_complex(-imag(z), real(z)); }

NDArray to_real_blocks(const NDArray& a) {
  return reshape(view_as_real(stack({a, times_i(a)}, -2)),
                 batch_of(a) + Shape{multiply_sizes(2, a.dim(-2)), multiply_sizes(2, a.dim(-1))});
}

NDArray from_real_blocks(const NDArray& blocks) {
  const auto half = [&](int64_t axis) {
    return blocks.dim(axis) == kUnknown ? kUnknown : blocks.dim(axis) / 2;
  };
  const NDArray pairs = reshape(blocks, batch_of(blocks) + Shape{half(-2), 2, half(-1), 2});
  return view_as_complex(squeeze(narrow(pairs, pairs.ndim() - 3, 0, 1), {-3}));
}

NDArray holomorphic_gradient(const Backward& b, FunctionRef<NDArray(const Backward&)> rule) {
  if (!is_complex(b.output().dtype())) return rule(b);
  Arrays conjugates = b.grads();
  for (NDArray& gradient : conjugates) {
    if (gradient) gradient = conj(gradient);
  }
  const NDArray gradient = rule(Backward(b.pass(), b.entry(), conjugates, b.index(), b.memo()));
  return gradient ? conj(gradient) : gradient;
}

}  // namespace nd
