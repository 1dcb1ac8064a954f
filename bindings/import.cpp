#include "import.h"

#include "core/error.h"
#include "file_bytes.h"
#include "frame.h"
#include "import/onnx/import.h"
#include "import/onnx/op_types.h"
#include "import/samediff/import.h"
#include "import/tensorflow/import.h"
#include "import/tensorflow/op_types.h"
#include "import/tensorflow/saved_model/import.h"

namespace nd::bindings {
namespace {

using emscripten::val;

uint64_t count_of(const val& number) { return static_cast<uint64_t>(number.as<double>()); }

StreamedFile streamed(const val& given) {
  StreamedFile file(bytes_of(given["bytes"].as<Handle>()));
  file.size = count_of(given["size"]);
  const val parts = given["parts"];
  file.parts = std::vector<StreamedFile::Part>(parts["length"].as<size_t>());
  for (size_t i = 0; i < file.parts.size(); ++i) {
    file.parts[i] = {count_of(parts[i][0]), borrow(parts[i][1].as<Handle>())};
  }
  return file;
}

std::vector<onnx::ExternalFile> external_files(const val& list) {
  std::vector<onnx::ExternalFile> files(list["length"].as<size_t>());
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].location = from_js(list[i]["location"]);
    if (const val file = list[i]["file"]; !file.isUndefined()) files[i].file = streamed(file);
  }
  return files;
}

val external_ranges(val file) {
  return list_to_js(onnx::external_ranges(streamed(file)), [](const onnx::ExternalRange& range) {
    val info = val::object();
    info.set("location", to_js(range.location));
    info.set("offset", static_cast<double>(range.offset));
    info.set("length", static_cast<double>(range.length));
    return info;
  });
}

val stated_size_to_js(const onnx::StatedSize& size) {
  if (size.value != kUnknown) return val(static_cast<double>(size.value));
  return size.symbol.empty() ? val::null() : to_js(size.symbol);
}

/// An integer that a number would round is given as its digits.
val labels_to_js(const onnx::Labels& labels) {
  constexpr int64_t kExact = int64_t{1} << 53;
  val list = val::array();
  for (std::string_view word : labels.words) list.call<void>("push", to_js(word));
  for (int64_t n : labels.integers) {
    list.call<void>("push",
                    n > -kExact && n < kExact ? val(static_cast<double>(n)) : to_js(text(n)));
  }
  return list;
}

val stated_value_to_js(const onnx::ValueInfo& value) {
  const onnx::StatedType type(value.type);
  val info = val::object();
  info.set("name", to_js(value.name));
  info.set("type", to_js(type.name()));
  info.set("shape", type.has_rank ? list_to_js(type.sizes, stated_size_to_js) : val::null());
  if (value.labels) info.set("labels", labels_to_js(*value.labels));
  return info;
}

val entry_to_js(const OpTypes::Entry& entry) {
  val info = val::object();
  info.set("type", to_js(entry.type));
  info.set("op", to_js(entry.op));
  info.set("limits", to_js(entry.limits));
  return info;
}

val tensorflow_types() { return list_to_js(tensorflow::supported_types(), entry_to_js); }
val onnx_types() { return list_to_js(onnx::supported_types(), entry_to_js); }

bool needs_checkpoint(Handle file, const std::string& tags, const std::string& signature) {
  return tensorflow::MetaGraph(bytes_of(file), {tags, signature}).needs_checkpoint();
}

/// `function` takes two Uint8Arrays, as tensorflow::Uncompress does, and does not throw.
auto uncompress_by(const val& function) {
  return [&function](std::string_view block, std::span<char> target) {
    const auto view = [](const char* bytes, size_t size) {
      return val(emscripten::typed_memory_view(size, reinterpret_cast<const uint8_t*>(bytes)));
    };
    return function(view(block.data(), block.size()), view(target.data(), target.size()))
        .as<bool>();
  };
}

val shard_paths(Handle index, val uncompress) {
  const tensorflow::Checkpoint checkpoint(bytes_of(index), uncompress_by(uncompress));
  return list_to_js(Dims::iota(checkpoint.shard_count()),
                    [&](int64_t shard) { return to_js(checkpoint.shard_path(shard)); });
}

class JavaScriptShards : public tensorflow::Shards {
 public:
  explicit JavaScriptShards(val shards) : shards_(std::move(shards)) {}

  uint64_t size(uint32_t shard) const override { return count_of(shards_[shard]["length"]); }

  void read(uint32_t shard, uint64_t offset, std::span<std::byte> target) const override {
    const val source = shards_[shard].call<val>("subarray", static_cast<double>(offset),
                                                static_cast<double>(offset + target.size()));
    val(emscripten::typed_memory_view(target.size(), reinterpret_cast<uint8_t*>(target.data())))
        .call<void>("set", source);
  }

 private:
  val shards_;
};

// Each of these fills an empty graph. `file` is a StreamedFile of web/lib/core/bindings.ts.
void import_tensorflow(SameDiff& sd, val file, double max_iterations) {
  tensorflow::import_graph_def(streamed(file), sd.graph(), static_cast<int64_t>(max_iterations));
}

/// `external` lists `{ location, file }` for each file of external data. Gives the Signature.
val import_onnx(SameDiff& sd, val file, val external, double max_iterations) {
  const onnx::Signature signature = onnx::import_model(
      streamed(file), external_files(external), sd.graph(), static_cast<int64_t>(max_iterations));
  val info = val::object();
  info.set("inputs", list_to_js(signature.inputs, stated_value_to_js));
  info.set("outputs", list_to_js(signature.outputs, stated_value_to_js));
  return info;
}

/// `shards` is a list of Uint8Arrays. `index` is 0 for a model that needs no checkpoint.
void import_saved_model(SameDiff& sd, Handle file, const std::string& tags,
                        const std::string& signature, Handle index, val uncompress, val shards,
                        double max_iterations) {
  tensorflow::import_saved_model({bytes_of(file), {tags, signature}}, index ? bytes_of(index) : "",
                                 uncompress_by(uncompress), JavaScriptShards(std::move(shards)),
                                 sd.graph(), static_cast<int64_t>(max_iterations));
}

/// Gives what the file says of training, and leaves the updater's arrays in the frame.
val import_samediff(SameDiff& sd, Handle file, double max_iterations, bool any_shape) {
  const samediff::Training training = samediff::import_graph(
      bytes_of(file), sd.graph(), static_cast<int64_t>(max_iterations), any_shape);
  Arrays values;
  val info = val::object();
  info.set("configuration", to_js(training.configuration));
  info.set("losses", list_to_js(training.losses, to_js));
  info.set("state", list_to_js(training.updater_state, [&](const auto& state) {
             values.push_back(state.value);
             return list_to_js(std::array{state.weight, state.key}, to_js);
           }));
  write_results(values);
  return info;
}

}  // namespace

void bind_importers(const emscripten::class_<SameDiff>& graph) {
  graph.function("importSavedModel", guarded<import_saved_model>)
      .function("importSameDiff", guarded<import_samediff>)
      .function("importOnnx", guarded<import_onnx>)
      .function("importTensorFlow", guarded<import_tensorflow>);
  emscripten::function("tensorflowTypes", guarded<tensorflow_types>);
  emscripten::function("onnxTypes", guarded<onnx_types>);
  emscripten::function("externalRanges", guarded<external_ranges>);
  emscripten::function("needsCheckpoint", guarded<needs_checkpoint>);
  emscripten::function("shardPaths", guarded<shard_paths>);
}

}  // namespace nd::bindings
