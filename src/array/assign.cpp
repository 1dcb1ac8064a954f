#include "array/assign.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"

namespace nd {
namespace {

struct Assign {
  static constexpr Traits traits{.name = "assign",
                                 .batching = Batching::kBroadcast,
                                 .effect = Effect::kWrites,
                                 .takes_complex = true};

  bool writes(size_t input) const { return input == 0; }
  Types infer(ArraySpan) const { return {}; }
  void eval(ArraySpan inputs, ArraySpan) const {
    inputs[0].buffer()->prepare_to_write();
    write_elements(inputs[1], inputs[0]);
    inputs[0].buffer()->mark_written();
  }
};

struct InPlace {
  static constexpr Traits traits{.name = "overwrite", .effect = Effect::kWrites};
  Primitive inner;

  bool writes(size_t input) const { return input == 0; }
  Types infer(ArraySpan) const { return {}; }
  void eval(ArraySpan inputs, ArraySpan) const {
    inputs[0].buffer()->prepare_to_write();
    const Setting donated(context.donated, inputs.data());
    const NDArray result = nd::apply(inner, inputs);
    if (result.buffer() != inputs[0].buffer()) write_elements(result, inputs[0]);
    inputs[0].buffer()->mark_written();
  }
};

}  // namespace

bool is_assignment(const Primitive& primitive) { return &primitive.traits() == &Assign::traits; }

Primitive in_place(const Primitive& primitive) { return Primitive(InPlace{primitive}).owned(); }

void assign(const NDArray& target, const NDArray& source) try {
  if (Tape::any_follows(target) || Tape::any_follows(source)) {
    fail(ErrorCode::kGradient,
         "it would lose a gradient that is being taken: use where or scatter");
  }
  if (target.is_read_only()) fail(ErrorCode::kArgument, "a broadcast view is read-only");
  if (broadcast_shapes(source.shape(), target.shape()) != target.shape()) {
    fail(ErrorCode::kShape, "cannot broadcast ", source.shape(), " to ", target.shape());
  }
  apply_many(Assign{}, {target, storable_as(source, target.dtype())});
} catch (...) {
  rethrow_in("assign");
}

}  // namespace nd
