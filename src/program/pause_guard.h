#pragma once

#include <vector>

#include "core/buffer.h"
#include "core/error.h"

namespace nd {

/// Refuses to go on with a run whose inputs were overwritten while it paused, since its result
/// would mix their old and new values.
class PauseGuard {
 public:
  void watch(Buffer& buffer) { buffers_.push_back(Ref<Buffer>::share(&buffer)); }

  void pause() { versions_ = versions(); }
  void resume() const {
    if (versions() == versions_) return;
    fail(ErrorCode::kArgument,
         "an array that the run uses was overwritten before it had ended: await the run first, or "
         "give it a copy");
  }

 private:
  uint64_t versions() const {
    uint64_t total = 0;
    for (const Ref<Buffer>& buffer : buffers_) total += buffer->version();
    return total;
  }

  std::vector<Ref<Buffer>> buffers_;
  uint64_t versions_ = 0;
};

}  // namespace nd
