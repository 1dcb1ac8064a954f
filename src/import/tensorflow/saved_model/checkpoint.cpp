#include "import/tensorflow/saved_model/checkpoint.h"

#include <algorithm>

#include "core/error.h"
#include "import/file_kind.h"
#include "import/tensorflow/saved_model/tensor_slice.h"
#include "import/tensorflow/tensor_proto.h"
#include "import/wire.h"
#include "kernels/cast.h"
#include "kernels/checksum.h"
#include "kernels/copy.h"

namespace nd::tensorflow {
namespace {

constexpr const char* kIndexPath = "variables/variables.index";
/// Their names have five digits.
constexpr int64_t kShardLimit = 100'000;
constexpr const char* kFailsChecksum = "corrupted, or from another save: it fails its checksum";

std::string five_digits(uint32_t number) { return text(kShardLimit + number).substr(1); }

uint32_t shard_count_in(const Message& header) {
  enum : uint8_t { kShardCount = 1, kByteOrder = 2 };
  const int64_t count = Field::last_integer(header, kShardCount);
  if (count < 1 || count >= kShardLimit) fail(ErrorCode::kFormat, "it counts ", count, " shards");
  if (Field::last_integer(header, kByteOrder) != 0) {
    fail(ErrorCode::kUnsupported, "it was written on a big-endian machine");
  }
  return count;
}

/// The elements of `part`, in an array that holds those of `held`.
NDArray window(const NDArray& x, const TensorSlice& held, const TensorSlice& part) {
  int64_t offset = 0;
  for (size_t i = 0; i < x.ndim(); ++i) offset += (part.start[i] - held.start[i]) * x.strides()[i];
  return x.view(part.shape, x.strides(), offset);
}

}  // namespace

struct Checkpoint::Entry {
  int64_t dtype = 0;
  Shape shape;
  uint64_t shard = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t checksum = 0;
  std::vector<std::string_view> slices;
};

Checkpoint::Checkpoint(std::string_view index, Uncompress uncompress) try {
  std::string header;
  read_table(index, uncompress, [&](const std::string& key, std::string_view value) {
    if (key.empty()) header = value;
    places_.emplace(key, entries_.size());
    entries_.emplace_back(value);
  });
  shard_count_ = shard_count_in(Message(header));
} catch (...) {
  rethrow_in(kIndexPath);
}

std::string Checkpoint::shard_path(uint32_t shard) const {
  return text("variables/variables.data-", five_digits(shard), "-of-", five_digits(shard_count_));
}

Checkpoint::Entry Checkpoint::entry(std::string_view key) const {
  enum : uint8_t { kDType = 1, kShape, kShard, kOffset, kSize, kChecksum, kSlice };
  const auto found = places_.find(std::string(key));
  if (found == places_.end()) {
    fail(ErrorCode::kFormat, kIndexPath, " does not list it: are the variables another model's?");
  }
  const Message message(entries_[found->second]);
  Entry entry{.shape = parse_shape(message.at(kShape)).value_or(Shape{kUnknown})};
  Field::each(message, [&](Field& field) {
    if (field.number() == kDType) entry.dtype = field.integer();
    if (field.number() == kShard) entry.shard = field.integer();
    if (field.number() == kOffset) entry.offset = field.integer();
    if (field.number() == kSize) entry.size = field.integer();
    if (field.number() == kChecksum) entry.checksum = field.word();
    if (field.number() == kSlice) entry.slices.push_back(field.bytes());
  });
  const auto is_negative = [](int64_t size) { return size < 0; };
  if (std::ranges::any_of(entry.shape, is_negative) || entry.shard >= shard_count_) {
    fail(ErrorCode::kFormat, kIndexPath, " gives it an invalid shape or shard");
  }
  checked_element_count(entry.shape);
  return entry;
}

void Checkpoint::refuse_shard(const Entry& entry, const Shards& shards,
                              const std::string& fault) const try {
  std::string head(std::min<uint64_t>(shards.size(entry.shard), kHeadBytes), 0);
  shards.read(entry.shard, 0, std::as_writable_bytes(std::span(head)));
  refuse_known_kinds(head);
  fail(ErrorCode::kFormat, "the file is ", fault);
} catch (...) {
  rethrow_in(shard_path(entry.shard));
}

void Checkpoint::check_extent(const Entry& entry, const Shards& shards) const {
  const uint64_t size = shards.size(entry.shard);
  if (entry.offset <= size && entry.size <= size - entry.offset) return;
  refuse_shard(entry, shards,
               text("truncated: it has ", size, " bytes, and needs ", entry.offset + entry.size));
}

NDArray Checkpoint::stored(const Entry& entry, const Shards& shards) const {
  const DType dtype = parse_dtype(entry.dtype);
  if (entry.size != static_cast<uint64_t>(element_count(entry.shape)) * size_of(dtype)) {
    fail(ErrorCode::kFormat, kIndexPath, " gives ", dtype, " ", entry.shape, " a size of ",
         entry.size, " bytes");
  }
  check_extent(entry, shards);
  NDArray x = NDArray::empty(dtype, entry.shape);
  const auto size = static_cast<size_t>(entry.size);
  shards.read(entry.shard, entry.offset, {x.data(), size});
  if (masked_checksum(kernels::crc32c({x.data<char>(), size})) != entry.checksum) {
    refuse_shard(entry, shards, kFailsChecksum);
  }
  if (dtype == DType::kBool) kernels::cast(DType::kUInt8, x.data(), dtype, x.data(), size);
  return x;
}

NDArray Checkpoint::tensor(std::string_view key, std::string_view part, const Shards& shards) const
    try {
  const Entry whole = entry(key);
  if (whole.slices.empty() && part.empty()) return stored(whole, shards);

  const TensorSlice wanted = TensorSlice::from_text(part, whole.shape);
  NDArray x = NDArray::empty(parse_dtype(whole.dtype), wanted.shape);
  int64_t copied = 0;
  for (size_t i = 0; i < std::max<size_t>(whole.slices.size(), 1); ++i) {
    const TensorSlice held = whole.slices.empty()
                                 ? TensorSlice::from_text("", whole.shape)
                                 : TensorSlice::from_message(whole.slices[i], whole.shape);
    const TensorSlice common = held.overlap(wanted);
    if (element_count(common.shape) == 0) continue;
    const NDArray piece = stored(whole.slices.empty() ? whole : entry(held.key(key)), shards);
    copied += element_count(common.shape);
    if (piece.dtype() != x.dtype() || piece.shape() != held.shape || copied > x.size()) {
      fail(ErrorCode::kFormat, kIndexPath, " lists slices that do not fit together");
    }
    kernels::copy(window(piece, held, common).strided(), window(x, wanted, common).strided());
  }
  if (copied < x.size()) fail(ErrorCode::kFormat, kIndexPath, " lacks some of its slices");
  return x;
} catch (const Error& error) {
  if (error.code() == ErrorCode::kUnsupported) throw;
  rethrow_in(text("tensor '", key, "'"));
}

std::string Checkpoint::string(std::string_view key, const Shards& shards) const {
  const Entry found = entry(key);
  check_extent(found, shards);
  std::string bytes(found.size, 0);
  shards.read(found.shard, found.offset, std::as_writable_bytes(std::span(bytes)));
  // A varint length, its own checksum, then the text. The entry's checksum has the length as a
  // word.
  const size_t length_bytes =
      std::ranges::find_if(bytes, [](int8_t c) { return c >= 0; }) - bytes.begin() + 1;
  const size_t start = std::min(length_bytes + sizeof(uint32_t), bytes.size());
  const uint32_t length = bytes.size() - start;
  const uint32_t crc = kernels::crc32c({reinterpret_cast<const char*>(&length), sizeof length});
  bytes.erase(0, length_bytes);
  if (masked_checksum(kernels::crc32c(bytes, crc)) != found.checksum) {
    refuse_shard(found, shards, kFailsChecksum);
  }
  return bytes.erase(0, sizeof(uint32_t));
}

}  // namespace nd::tensorflow
