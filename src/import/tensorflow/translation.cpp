#include "import/tensorflow/translation.h"

#include "core/error.h"

namespace nd::tensorflow {

Edge Translation::input_with_rank(size_t index, size_t rank) const {
  const NDArray& x = graph.value_at(inputs[index]);
  if (x && x.has_rank() && x.ndim() != rank) {
    fail(ErrorCode::kShape, node.op, " expects ", rank == 0 ? "a scalar" : "a vector", " as input ",
         index, ", got ", describe(x));
  }
  return inputs[index];
}

Value Translation::stream() const {
  return RandomStream::tensorflow(node.integer("seed").value_or(0),
                                  node.integer("seed2").value_or(0));
}

}  // namespace nd::tensorflow
