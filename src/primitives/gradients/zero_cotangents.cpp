#include "primitives/gradients/zero_cotangents.h"

#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "primitives/batch.h"
#include "primitives/control/branch.h"
#include "primitives/convert.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/pass.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"
#include "program/packed_weights.h"

namespace nd {
namespace {

NDArray plain_rule(const Backward& b) {
  const Primitive& primitive = b.entry().primitive;
  if (!primitive.has_vjp()) fail(ErrorCode::kUnsupported, primitive.name(), " has no gradient");
  return primitive.vjp(b);
}

/// Under vmap, the array of all examples.
NDArray all_examples(NDArray x) {
  while (x.examples()) x = x.examples();
  return x;
}

bool all_finite(const NDArray& x) {
  return kernels::all_finite((is_complex(x.dtype()) ? pairs_of(x) : x).strided());
}

struct AllFinite {
  static constexpr Traits traits{.name = "all_finite", .takes_complex = true};

  Type infer(ArraySpan) const { return {DType::kBool}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    *out.data<bool>() = all_finite(inputs[0]);
  }
  /// A repair does no harm to an example that needs none.
  NDArray batch(Batch& batch) const {
    batch.has_shared_results = true;
    return apply(*this, {batch.input()});
  }
};

/// The repair of a gradient, which is needed only if `telling` is not finite. A trace leaves that
/// question to each run, unless asking it costs more than the repair.
NDArray repaired(const Backward& b, const NDArray& gradient, const NDArray& telling,
                 FunctionRef<NDArray()> repair) {
  constexpr int64_t kMinSizeToAsk = 64;
  const auto is_followed = [](const NDArray& x) { return x && Tape::any_follows(x); };
  // The probe behind a followed cotangent's masks cannot run inside a branch.
  if (is_known(all_examples(telling)) ||
      std::max(all_examples(telling).size(), all_examples(gradient).size()) < kMinSizeToAsk ||
      std::ranges::any_of(b.grads(), is_followed)) {
    return repair();
  }
  const auto fitted = [&](const NDArray& x) { return Arrays{gradient_for(b.input(b.index()), x)}; };
  Arrays plain = fitted(gradient);
  return cond(
      apply(AllFinite{}, {telling}), [&] { return plain; }, [&] { return fitted(repair()); })[0];
}

/// The step's rule, for other values.
NDArray rule_for(const Backward& b, const TapeEntry& entry, const Arrays& cotangents) {
  Arrays memo;
  return plain_rule(Backward(b.pass(), entry, cotangents, b.index(), memo));
}

bool needs_no_repair(const Backward& b, const NDArray& gradient) {
  return !gradient || b.pass().is_linear() ||
         (b.grad() && gradient.buffer() == b.grad().buffer()) || is_known_finite(gradient);
}

/// The rule of a product, with another cotangent and another factor in place of the other input.
NDArray product_rule(const Backward& b, const NDArray& cotangent, const NDArray& factor) {
  TapeEntry entry = b.entry();
  NDArray& other = entry.inputs[1 - b.index()];
  other = astype(factor, b.grad().dtype());
  return rule_for(b, entry, {astype(cotangent, b.grad().dtype())});
}

/// A frozen matrix is read in its strips, which unpacking would cost a copy of it.
bool is_finite_factor(const NDArray& x) {
  if (!reads_weights_in_place || x.ndim() != 2 || !is_known(x)) return is_known_finite(x);
  const Evaluation now;
  const auto* const strips =
      static_cast<const float*>(weights_in_strips(x.is_contiguous() ? x : swap_axes(x, 0, 1)));
  if (!strips) return is_known_finite(x);
  return kernels::all_finite(
      {reinterpret_cast<std::byte*>(const_cast<float*>(strips)), x.dtype(), {x.size()}, {1}});
}

/// Given masks, the rule counts the terms in which both hold.
NDArray product_gradient(const Backward& b) {
  if (b.index() > 1) return plain_rule(b);
  const NDArray& other = b.input(1 - b.index());
  if (b.pass().is_probe() && !b.entry().followed[1 - b.index()] && !Tape::any_follows(other)) {
    const NDArray terms =
        product_rule(b, astype(b.grad(), DType::kBool), astype(other, DType::kBool));
    return only_where(terms, scalar(NAN, terms.dtype()));
  }
  NDArray gradient = plain_rule(b);
  // Either would do, so the smaller is read first.
  const bool is_smaller = gradient.size() < other.size();
  if ((is_smaller && is_known_finite(gradient)) || is_finite_factor(other)) return gradient;
  if (b.entry().primitive.traits().donation == Donation::kElementwise) {
    return except_where(unused(b), gradient);
  }
  return repaired(b, gradient, is_smaller ? gradient : other, [&] {
    const NDArray is_finite = isfinite(other);
    return where(product_rule(b, logical_not(unused(b)), logical_not(is_finite)), gradient,
                 product_rule(b, b.grad(), only_where(is_finite, other)));
  });
}

/// A mask of the rows or matrices that are unused in all outputs, with a size of 1 for their own
/// one or two axes. A decomposition marks a gradient that it cannot tell with NaN, even if the
/// cotangent happens to be zero, so a matrix must be out of the result's reach.
NDArray unused_items(const Backward& b, size_t item_ndim) {
  size_t ndim = 0;
  for (const Arrays* arrays : {&b.inputs(), &b.entry().outputs}) {
    for (const NDArray& x : *arrays) ndim = std::max(ndim, x.ndim());
  }
  const size_t batch_ndim = ndim - item_ndim;
  NDArray mask;
  for (size_t i = 0; i < b.grads().size(); ++i) {
    if (!b.grad(i)) continue;
    const NDArray spare = item_ndim == 2 ? b.pass().unreached(b, i) : unused(b, i);
    const NDArray own = all(spare, Dims::iota(b.output(i).ndim()).from(batch_ndim));
    mask = mask ? logical_and(mask, own) : own;
  }
  return reshape(mask, mask.shape() + Shape::filled(item_ndim, 1));
}

/// A rule may sum over the batch, or refuse a singular matrix, so it must not see the unused ones.
NDArray matrices_gradient(const Backward& b) {
  NDArray gradient;
  // A trace would meet the error only when it runs.
  if (!innermost_trace()) try {
      gradient = plain_rule(b);
      // A gradient that is finite may still have a derivative that is not.
      if (!gradient || (!Tape::any_follows(gradient) && is_known_finite(gradient))) return gradient;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kSingular) throw;
    }
  const NDArray mask = unused_items(b, 2);
  if (gradient && !may_have_any(mask)) return gradient;
  const auto make_harmless = [&](NDArray& x) {
    x = where(mask, embed_diagonal(scalar(1, x.dtype()), {x.dim(-2), x.dim(-1)}), x);
  };
  TapeEntry entry = b.entry();
  make_harmless(entry.inputs[0]);
  for (NDArray& y : entry.outputs) {
    if (y.ndim() == mask.ndim()) make_harmless(y);
  }
  gradient = rule_for(b, entry, b.grads());
  return gradient ? except_where(mask, gradient) : gradient;
}

}  // namespace

bool is_known_finite(const NDArray& x) {
  if (!is_inexact(x.dtype())) return true;
  const NDArray all = all_examples(x);
  return is_known(all) && all_finite(all);
}

bool may_have_any(const NDArray& mask) {
  const NDArray all = all_examples(mask);
  if (!is_known(all)) return true;
  const Evaluation now;
  return *any(all).data<bool>();
}

NDArray zero_cotangents(const Backward& b, size_t output) {
  return b.grad(output) ? logical_not(b.grad(output))
                        : broadcast_to(scalar(1, DType::kBool), b.output(output).shape());
}

NDArray unused(const Backward& b, size_t output) {
  return b.grad(output) && Tape::any_follows(b.grad(output)) ? b.pass().unreached(b, output)
                                                             : zero_cotangents(b, output);
}

NDArray without_unused(const Backward& b, const NDArray& gradient) {
  return needs_no_repair(b, gradient) ? gradient : except_where(unused(b), gradient);
}

NDArray apply_rule(const Backward& b) {
  switch (b.pass().is_linear() ? Coupling::kNone : b.entry().primitive.traits().coupling) {
    case Coupling::kNone:
      return plain_rule(b);
    case Coupling::kElements:
      return without_unused(b, plain_rule(b));
    case Coupling::kRows: {
      NDArray gradient = plain_rule(b);
      if (needs_no_repair(b, gradient)) return gradient;
      return repaired(b, gradient, gradient,
                      [&] { return except_where(unused_items(b, 1), gradient); });
    }
    case Coupling::kMatrices:
      return matrices_gradient(b);
    case Coupling::kProduct:
      return product_gradient(b);
    case Coupling::kUnknown: {
      // The rule may be the user's, who should not see the probe.
      const NDArray gradient = b.pass().is_probe() ? scalar(NAN, b.grad().dtype()) : plain_rule(b);
      return needs_no_repair(b, gradient) ? gradient : except_where(all(unused(b)), gradient);
    }
  }
  return {};
}

}  // namespace nd
