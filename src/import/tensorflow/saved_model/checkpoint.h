#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "array/ndarray.h"
#include "import/tensorflow/saved_model/table.h"

namespace nd::tensorflow {

/// A checkpoint's data files. They stay outside the heap, so that each weight is in it only once.
class Shards {
 public:
  virtual ~Shards() = default;
  virtual uint64_t size(uint32_t shard) const = 0;
  virtual void read(uint32_t shard, uint64_t offset, std::span<std::byte> target) const = 0;
};

/// TensorFlow's tensor bundle: an index of entries, each of which points into a shard or lists the
/// slices that its tensor was cut into.
class Checkpoint {
 public:
  Checkpoint(std::string_view index, Uncompress uncompress);

  uint32_t shard_count() const { return shard_count_; }
  /// From the SavedModel's folder.
  std::string shard_path(uint32_t shard) const;

  bool has(std::string_view key) const { return places_.contains(std::string(key)); }

  /// `part` is empty, or as RestoreV2 takes it: "10 4 5,5:-" is the last five rows of 10 × 4.
  NDArray tensor(std::string_view key, std::string_view part, const Shards& shards) const;
  /// The bytes of a scalar string.
  std::string string(std::string_view key, const Shards& shards) const;

 private:
  struct Entry;

  Entry entry(std::string_view key) const;
  void check_extent(const Entry& entry, const Shards& shards) const;
  [[noreturn]] void refuse_shard(const Entry& entry, const Shards& shards,
                                 const std::string& fault) const;
  NDArray stored(const Entry& entry, const Shards& shards) const;

  uint32_t shard_count_ = 0;
  std::vector<std::string> entries_;
  std::unordered_map<std::string, uint32_t> places_;
};

}  // namespace nd::tensorflow
