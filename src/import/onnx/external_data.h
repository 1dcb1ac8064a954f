#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "import/streamed_file.h"

namespace nd::onnx {

/// A file beside the model, which holds the elements of some of its tensors.
struct ExternalFile {
  std::string location;
  StreamedFile file;
};

using ExternalFiles = std::span<const ExternalFile>;

/// Where a tensor says that its elements are. The offset and the length may be left out.
struct ExternalPlace {
  std::string_view location;
  std::string_view offset;
  std::string_view length;
};

/// The bytes of one tensor, in the file at that location.
struct ExternalRange {
  ExternalRange(const ExternalPlace& place, uint64_t needed);

  /// Without a leading "./".
  std::string_view location;
  uint64_t offset;
  uint64_t length;
};

/// Hands out the bytes of the files, and refuses a file whose size belies the model.
class ExternalData {
 public:
  ExternalData(const StreamedFile& model, ExternalFiles files)
      : model_(model), files_(files), uses_(files.size()) {}

  const StreamedFile& model() const { return model_; }

  /// Every tensor counts towards its file's size, even one of a dtype that cannot be read.
  void note_start(const ExternalPlace& place);
  StoredBytes bytes_at(const ExternalPlace& place, uint64_t needed);

  /// Once all are read. A tensor without a length runs up to the next one, or to its file's end.
  void check_sizes() const;

 private:
  struct Use {
    uint64_t last_start = 0;
    /// Of the tensor that starts there; zero unless it has been read.
    uint64_t end = 0;
    bool has_length = false;
  };

  /// The count of files, if none is that one.
  size_t index_of(const ExternalPlace& place) const;

  const StreamedFile& model_;
  ExternalFiles files_;
  std::vector<Use> uses_;
};

}  // namespace nd::onnx
