#include "primitives/backward.h"

#include "primitives/convert.h"
#include "primitives/gradients/pass.h"

namespace nd {

Arrays reached_gradients(Tape& tape, ArraySpan outputs, ArraySpan seeds, ArraySpan targets,
                         BackwardMode mode) {
  tape.stop();
  BackwardPass pass(tape, outputs, seeds, targets, mode);
  pass.run_until(0);

  Arrays gradients;
  for (const NDArray& target : targets) gradients.push_back(pass.gradient_of(target));
  return gradients;
}

Arrays backward(Tape& tape, ArraySpan outputs, ArraySpan seeds, ArraySpan targets,
                BackwardMode mode) {
  Arrays gradients = reached_gradients(tape, outputs, seeds, targets, mode);
  for (size_t i = 0; i < targets.size(); ++i) {
    if (!gradients[i]) gradients[i] = filled(targets[i].shape(), 0.0, targets[i].dtype());
  }
  return gradients;
}

}  // namespace nd
