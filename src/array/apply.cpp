#include "array/apply.h"

#include "array/elements.h"
#include "core/error.h"

namespace nd {
namespace {

bool is_same_view(const NDArray& a, const NDArray& b) {
  return a.data() == b.data() && a.dtype() == b.dtype() && a.shape() == b.shape() &&
         a.is_contiguous() && b.is_contiguous();
}

bool can_take_donation(Donation donation, ArraySpan inputs, const Type& type) {
  const NDArray* const out = context.donated;
  if (!out || donation == Donation::kNever) return false;
  if (!out->is_contiguous() || out->dtype() != type.dtype || out->shape() != type.shape) {
    return false;
  }
  return std::ranges::all_of(inputs, [&](const NDArray& x) {
    return !x || !may_overlap(x, *out) ||
           (donation == Donation::kElementwise && is_same_view(x, *out));
  });
}

/// So that no kernel reads complex numbers as elements of another kind.
void check_takes(const Primitive& primitive, DType dtype) {
  if (is_complex(dtype) && primitive.is_kernel() && !primitive.traits().takes_complex) {
    fail(ErrorCode::kDType, primitive.name(), " is not defined for ", dtype);
  }
}

void check_takes(const Primitive& primitive, ArraySpan inputs) {
  for (const NDArray& x : inputs) {
    if (x) check_takes(primitive, x.dtype());
  }
}

NDArray make_result(const Primitive& primitive, ArraySpan inputs, const Type& type) {
  check_takes(primitive, type.dtype);
  if (inferring()) return NDArray::without_data(type.dtype, type.shape);
  return can_take_donation(primitive.traits().donation, inputs, type)
             ? *std::exchange(context.donated, nullptr)
             : NDArray::empty(type.dtype, type.shape);
}

NDArray make_view(const NDArray& x, const Layout& layout) {
  if (layout.regroups_parts) return is_complex(x.dtype()) ? pairs_of(x) : numbers_of(x);
  NDArray result = inferring() ? NDArray::without_data(x.dtype(), layout.shape)
                               : x.view(layout.shape, layout.strides, layout.offset);
  result.header().read_only |= layout.is_read_only;
  return result;
}

void fill(const Primitive& primitive, ArraySpan inputs, ArraySpan outs) {
  if (inferring() || !needs_eval(primitive, outs)) return;
  const Evaluation evaluation;
  primitive.eval(inputs, outs);
}

}  // namespace

bool needs_eval(const Primitive& primitive, ArraySpan outs) {
  return outs.empty() || std::ranges::any_of(outs, &NDArray::size) ||
         primitive.traits().effect > Effect::kMayFail;
}

Arrays evaluate(const Primitive& primitive, ArraySpan inputs) {
  Arrays outs;
  if (primitive.is_view()) {
    for (const Layout& layout : primitive.view(inputs)) {
      outs.push_back(make_view(inputs.back(), layout));
    }
  } else if (primitive.is_kernel() || inferring()) {
    for (const Type& type : primitive.infer(inputs)) {
      outs.push_back(make_result(primitive, inputs, type));
    }
    fill(primitive, inputs, outs);
  } else {
    const Evaluation evaluation;
    outs = primitive.run(inputs);
  }
  return outs;
}

Arrays apply_many(const Primitive& primitive, ArraySpan inputs) {
  check_takes(primitive, inputs);
  if (inferring()) return evaluate(primitive, inputs);
  Interpreter* taker = context.interpreter;
  while (taker && !taker->takes(primitive, inputs)) taker = taker->outer;
  Arrays outs = taker ? taker->process(primitive, inputs) : evaluate(primitive, inputs);
  Tape::record(primitive, inputs, outs, taker ? taker->outer_tapes : 0);
  return outs;
}

// Eager calls on small arrays would feel the lists that apply_many() makes.
NDArray apply(const Primitive& primitive, ArraySpan inputs) {
  if (context.interpreter || !primitive.has_one_result()) return apply_many(primitive, inputs)[0];
  check_takes(primitive, inputs);
  const bool is_view = primitive.is_view();
  NDArray out = is_view ? make_view(inputs.back(), primitive.view_one(inputs))
                        : make_result(primitive, inputs, primitive.infer_one(inputs));
  if (!is_view) fill(primitive, inputs, {&out, 1});
  if (!inferring()) Tape::record(primitive, inputs, {&out, 1});
  return out;
}

NDArray Mark::vjp(const Backward& b) const {
  if (!rule) fail(ErrorCode::kUnsupported, traits.name, " has no gradient");
  return rule(b);
}

NDArray with_rule(const Primitive& mark, ArraySpan inputs, const NDArray& value) {
  if (inferring() || Tape::open_tapes() == 0) return value;
  Arrays all(inputs.begin(), inputs.end());
  all.push_back(value.alias());
  return nd::apply(mark, all);
}

}  // namespace nd
