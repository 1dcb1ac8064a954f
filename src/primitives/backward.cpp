#include "primitives/backward.h"

#include "primitives/convert.h"
#include "primitives/gradients/pass.h"

namespace nd {

Arrays reached_gradients(Tape& tape, const NDArray& output, const NDArray& seed,
                         ArraySpan targets) {
  tape.stop();
  BackwardPass pass(tape, output, seed, targets);
  pass.run_until(0);

  Arrays gradients;
  for (const NDArray& target : targets) gradients.push_back(pass.gradient_of(target));
  return gradients;
}

Arrays backward(Tape& tape, const NDArray& output, const NDArray& seed, ArraySpan targets) {
  Arrays gradients = reached_gradients(tape, output, seed, targets);
  for (size_t i = 0; i < targets.size(); ++i) {
    if (!gradients[i]) gradients[i] = filled(targets[i].shape(), 0.0, targets[i].dtype());
  }
  return gradients;
}

}  // namespace nd
