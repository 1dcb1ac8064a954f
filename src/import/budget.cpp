#include "import/budget.h"

#include "core/error.h"

namespace nd {
namespace {

/// One byte of a file may stand for an int64, which is counted as it is read and as it is stored.
constexpr uint64_t kGrowth = 16;
constexpr uint64_t kSpareBytes = 256 << 20;

}  // namespace

Budget::Budget(uint64_t file_bytes) : limit_(kGrowth * file_bytes + kSpareBytes) {}

void Budget::spend(uint64_t bytes) {
  spent_ += bytes;
  if (spent_ <= limit_) return;
  fail(ErrorCode::kLimit, "the model's constants and functions expand to more than ", limit_,
       " bytes, the most for a file of its size");
}

}  // namespace nd
