// Imports a model, and runs what imports in every way.
#include <cstring>

#include "array/elements.h"
#include "core/error.h"
#include "graph/samediff.h"
#include "import/onnx/import.h"
#include "import/samediff/import.h"
#include "import/tensorflow/import.h"
#include "import/tensorflow/saved_model/import.h"
#include "import/tensorflow/saved_model/table.h"
#include "import/wire.h"
#include "kernels/checksum.h"
#include "targets.h"

namespace nd::fuzz {
namespace {

constexpr int64_t kMaxIterations = 12;
constexpr size_t kMaxOutputs = 4;

NDArray feed_for(const NDArray& type, size_t salt) {
  Shape shape = type.has_rank() ? type.shape() : Shape::filled(salt % 5, 2);
  std::ranges::replace(shape, kUnknown, static_cast<int64_t>(salt % 3 + 1));
  const NDArray x = NDArray::empty(DType::kFloat64, shape);
  for (int64_t i = 0; i < x.size(); ++i) x.data<double>()[i] = (i + salt) % 3;
  return copy_elements(x, type.dtype());
}

void run_every_way(SameDiff& sd, size_t salt) {
  const Graph& graph = sd.graph();
  std::vector<Feed> feeds;
  std::vector<Edge> targets;
  for (Edge edge : graph.nodes_of_kind(Node::Kind::kPlaceholder)) {
    if (!graph.value_at(edge)) continue;
    feeds.push_back({edge, feed_for(graph.value_at(edge), salt)});
    targets.push_back(edge);
  }
  for (Edge edge : graph.nodes_of_kind(Node::Kind::kConstant)) {
    if (targets.size() < 8 && graph.can_be_variable(edge.node)) targets.push_back(edge);
  }
  std::vector<Edge> outputs = graph.final_outputs();
  outputs.resize(std::min(outputs.size(), kMaxOutputs));
  for (Edge output : outputs) {
    if (!succeeds([&] { sd.output(feeds, {output}, false, false); })) continue;
    // The second run finds the first one's program.
    for (int run = 0; run < 2; ++run) succeeds([&] { sd.output(feeds, {output}); });
    succeeds([&] { sd.value_and_gradients(feeds, output, targets, salt % 2 == 0, true); });
  }
}

void append_varint(std::string& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

void append_checksum(std::string& bytes, std::string_view of) {
  const uint32_t checksum = tensorflow::masked_checksum(kernels::crc32c(of));
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

/// Writes the index afresh, with checksums that suit the mutated entries and shards.
class PackedCheckpoint : public tensorflow::Shards {
 public:
  explicit PackedCheckpoint(std::string_view packed) : shards_(Field::all(packed, kShard)) {
    std::string rows;
    for (std::string_view entry : Field::all(packed, kEntry)) {
      rows += row(Field::last(entry, 1), with_checksum(Field::last(entry, 2)));
    }
    const std::string data = add_block(rows += Field::last(packed, kLooseRows));
    std::string footer = add_block("");
    footer += add_block(row("~", data));
    footer.resize(40);
    index += footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
  }

  uint64_t size(uint32_t shard) const override { return bytes_of(shard).size(); }

  void read(uint32_t shard, uint64_t offset, std::span<std::byte> target) const override {
    if (offset > size(shard) || target.size() > size(shard) - offset) report("read past a shard");
    std::ranges::copy(std::as_bytes(std::span(bytes_of(shard).substr(offset, target.size()))),
                      target.begin());
  }

  std::string index;

 private:
  enum : uint8_t { kEntry = 2, kShard, kLooseRows };

  std::string_view bytes_of(uint64_t shard) const {
    return shard < shards_.size() ? shards_[shard] : "";
  }

  std::string with_checksum(std::string_view entry) const {
    constexpr int64_t kString = 7;
    std::string result(entry);
    succeeds([&] {
      const std::string_view shard = bytes_of(Field::last_integer(entry, 3));
      const uint64_t offset = Field::last_integer(entry, 4);
      if (Field::last_integer(entry, 1) == kString || offset > shard.size()) return;
      const std::string_view bytes = shard.substr(offset, Field::last_integer(entry, 5));
      append_checksum(result += '\x35', bytes);  // field 6, of 32 bits
    });
    return result;
  }

  static std::string row(std::string_view key, std::string_view value) {
    std::string bytes(1, 0);
    append_varint(bytes, key.size());
    append_varint(bytes, value.size());
    return bytes.append(key).append(value);
  }

  /// Returns its offset and size.
  std::string add_block(std::string block) {
    block.append("\0\0\0\0\1\0\0\0", 8);
    std::string handle;
    append_varint(handle, index.size());
    append_varint(handle, block.size());
    block += '\0';
    append_checksum(index += block, block);
    return handle;
  }

  std::vector<std::string_view> shards_;
};

}  // namespace

void try_graph_def(std::string_view file) {
  SameDiff sd;
  tensorflow::import_graph_def(file, sd.graph(), kMaxIterations);
  run_every_way(sd, file.size());
}

void try_onnx(std::string_view file) {
  const onnx::ExternalFile external{"weights.bin", file};
  SameDiff sd;
  onnx::import_model(file, {&external, 1}, sd.graph(), kMaxIterations);
  run_every_way(sd, file.size());
}

void try_samediff(std::string_view file) {
  SameDiff sd;
  samediff::import_graph(file, sd.graph(), kMaxIterations, false);
  run_every_way(sd, file.size());
}

void try_saved_model(std::string_view packed) {
  enum : uint8_t { kModel = 1, kSignature = 5 };
  const tensorflow::MetaGraph model(Field::last(packed, kModel),
                                    {"", Field::last(packed, kSignature)});
  const PackedCheckpoint checkpoint(packed);
  SameDiff sd;
  const auto no_snappy = [](std::string_view, std::span<char>) { return false; };
  tensorflow::import_saved_model(model, checkpoint.index, no_snappy, checkpoint, sd.graph(),
                                 kMaxIterations);
  run_every_way(sd, packed.size());
}

}  // namespace nd::fuzz
