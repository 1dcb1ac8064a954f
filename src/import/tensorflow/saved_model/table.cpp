#include "import/tensorflow/saved_model/table.h"

#include <bit>
#include <cstring>

#include "core/error.h"
#include "import/file_kind.h"
#include "import/wire.h"
#include "kernels/checksum.h"

namespace nd::tensorflow {
namespace {

constexpr size_t kFooterBytes = 48;
constexpr size_t kWordBytes = 4;

[[noreturn]] void corrupted(const char* detail) {
  fail(ErrorCode::kFormat, "the file is corrupted: ", detail);
}

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) corrupted("a length or offset is out of range");
  const std::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return front;
}

uint64_t take_varint(std::string_view& bytes) try {
  const char* next = bytes.data();
  const uint64_t value = protozero::decode_varint(&next, next + bytes.size());
  bytes.remove_prefix(next - bytes.data());
  return value;
} catch (const protozero::exception&) {
  corrupted("a number is malformed");
}

uint32_t take_word(std::string_view& bytes) {
  uint32_t word = 0;
  std::memcpy(&word, take(bytes, kWordBytes).data(), kWordBytes);
  return word;
}

enum Compression : uint8_t { kNone, kSnappy };

struct Block {
  std::string_view stored;
  uint8_t compression;
};

/// Takes an offset and a size off `handle`, and checks the block of the file that they point to.
Block block_at(std::string_view file, std::string_view& handle) {
  take(file, take_varint(handle));
  const std::string_view block = take(file, take_varint(handle));
  const std::string_view compression = take(file, 1);
  if (take_word(file) != masked_checksum(kernels::crc32c(compression, kernels::crc32c(block)))) {
    corrupted("a block fails its checksum");
  }
  return {block, static_cast<uint8_t>(compression[0])};
}

std::string content_of(const Block& block, Uncompress uncompress) {
  if (block.compression == kNone) return std::string(block.stored);
  if (block.compression != kSnappy) {
    fail(ErrorCode::kUnsupported, "the file is compressed by method ", int{block.compression},
         ", not by Snappy");
  }
  // At best, Snappy writes a copy of 64 bytes in 3.
  constexpr uint64_t kMaxGrowth = 22;
  std::string_view rest = block.stored;
  const uint64_t size = take_varint(rest);
  if (size > kMaxGrowth * rest.size() || size > INT32_MAX) {
    corrupted("a compressed block states a size that it cannot have");
  }
  std::string content(size, 0);
  if (!uncompress(block.stored, content)) corrupted("a compressed block is malformed");
  return content;
}

/// A block ends with a list of offsets for searching, and then their count.
void read_block(std::string_view block, TableVisitor visit) {
  std::string_view count = block;
  take(count, block.size() - kWordBytes);
  const uint64_t list_bytes = (uint64_t{take_word(count)} + 1) * kWordBytes;
  std::string_view entries = take(block, block.size() - list_bytes);
  std::string key;
  while (!entries.empty()) {
    const uint64_t shared = take_varint(entries);
    const uint64_t unshared = take_varint(entries);
    const uint64_t value_size = take_varint(entries);
    if (shared > key.size()) corrupted("a key is malformed");
    key.resize(shared);
    key += take(entries, unshared);
    visit(key, take(entries, value_size));
  }
}

}  // namespace

uint32_t masked_checksum(uint32_t crc) { return std::rotr(crc, 15) + 0xa282ead8; }

void read_table(std::string_view file, Uncompress uncompress, TableVisitor visit) {
  if (file.size() < kFooterBytes || !file.ends_with(kTableMagic)) {
    if (!file.ends_with(kTableMagic)) refuse_known_kinds(file);
    fail(ErrorCode::kFormat, "the file is truncated or corrupted: it has no footer");
  }
  std::string_view footer = file.substr(file.size() - kFooterBytes);
  block_at(file, footer);  // lists filters, which a checkpoint has none of
  const char* read_up_to = file.data();
  const std::string handles = content_of(block_at(file, footer), uncompress);
  read_block(handles, [&](const std::string&, std::string_view handle) {
    const Block block = block_at(file, handle);
    if (block.stored.data() < read_up_to) corrupted("its blocks overlap");
    read_up_to = block.stored.data() + block.stored.size();
    read_block(content_of(block, uncompress), visit);
  });
}

}  // namespace nd::tensorflow
