#include "train/update.h"

#include <emscripten/bind.h>

#include "boundary.h"
#include "frame.h"

namespace nd::bindings {
namespace {

double check(Handle weights, Handle gradient) {
  return check_update(borrow(weights), borrow(gradient));
}

/// The frame holds the rule's numbers. A moment's handle may be 0.
void apply(Handle weights, Handle gradient, Handle first_moment, Handle second_moment) {
  FrameReader frame;
  std::array<double, sizeof(kernels::UpdateRule) / sizeof(double)> numbers{};
  for (double& number : numbers) number = frame.number();
  apply_update(std::bit_cast<kernels::UpdateRule>(numbers), borrow(weights), borrow(gradient),
               borrow(first_moment), borrow(second_moment));
}

}  // namespace

EMSCRIPTEN_BINDINGS(update) {
  emscripten::function("checkUpdate", guarded<check>);
  emscripten::function("applyUpdate", guarded<apply>);
}

}  // namespace nd::bindings
