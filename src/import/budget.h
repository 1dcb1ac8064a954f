#pragma once

#include <cstdint>

namespace nd {

/// The bytes that an import may read and make, counting each time that a function's body or an
/// external file is read again. It keeps a small file from taking much memory or time.
class Budget {
 public:
  /// What an input or result of a node or call counts as.
  static constexpr uint64_t kEdgeBytes = 32;

  explicit Budget(uint64_t file_bytes);

  /// Fails with code `limit` if too little is left.
  void spend(uint64_t bytes);

 private:
  uint64_t limit_;
  uint64_t spent_ = 0;
};

}  // namespace nd
