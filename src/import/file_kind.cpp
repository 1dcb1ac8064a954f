#include "import/file_kind.h"

#include <algorithm>
#include <optional>
#include <string>

#include "core/error.h"
#include "import/flat_table.h"
#include "import/samediff/schema.h"
#include "import/wire.h"

namespace nd {
namespace {

using namespace std::string_view_literals;

/// In the order of FileKind.
constexpr const char* kModelAdvice[] = {
    "a TensorFlow GraphDef: open it with importTensorFlow",
    "a SavedModel's saved_model.pb: give importSavedModel the files of its folder",
    "an ONNX model: open it with importOnnx",
    "an ND4J SameDiff graph (.fb): open it with importSameDiff",
    "a DL4J network from ModelSerializer: open it with importDl4j",
    "an array from Nd4j.write: open it with nd4j.read",
};

struct Magic {
  size_t offset;
  std::string_view bytes;
  /// Text that must also be in the file's head.
  std::string_view part;
  const char* advice;
};

constexpr const char* kPyTorch = "a PyTorch file: write an ONNX model with torch.onnx.export";
constexpr const char* kKeras =
    "a Keras .keras file: load it in Keras, and write a SavedModel with model.export";
constexpr std::string_view kZip = "PK\3\4";
constexpr std::string_view kSafetensors = "\0\0\0\0{"sv;

constexpr Magic kMagics[] = {
    {0, "\x89HDF", "",
     "an HDF5 file, such as Keras's .h5: load it in Keras, and write a SavedModel with "
     "model.export"},
    {0, kZip, "data.pkl", kPyTorch},
    {0, kZip, "keras_version", kKeras},
    {0, kZip, ".npy", "a NumPy .npz archive: open it with loadNpz"},
    {0, kZip, "", "a zip archive: unpack it first"},
    {0, "\x1f\x8b", "", "compressed with gzip: unpack it first"},
    {257, "ustar", "", "a tar archive: unpack it first"},
    {0, "\x80\x02\x8a\x0a", "", kPyTorch},
    {4, "TFL3", "", "a TensorFlow Lite model: use the model that it was converted from"},
    {4, "ORTM", "", "an ONNX Runtime .ort file: use the .onnx file that it was converted from"},
    {4, kSafetensors, "\"nd4wasm.", "a graph saved by nd4wasm: open it with SameDiff.load"},
    {4, kSafetensors, "",
     "a safetensors file, which has weights but no graph: export the model itself"},
    {0, "\x93NUMPY", "", "a NumPy .npy array: open it with loadNpy"},
    {0, "\0\nNORMALIZER"sv, "",
     "a DL4J normaliser: put it in the model with ModelSerializer.addNormalizerToModel"},
    {1, "\0\x10MIXED_DATA_TYPES"sv, "",
     "an ND4J DataSet: write its features and labels apart, with Nd4j.saveBinary"},
    {0, "version https://git-lfs", "", "a Git LFS pointer: fetch the file with git lfs pull"},
};

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_control(char c) { return static_cast<uint8_t>(c) < ' ' && (c < '\t' || c > '\r'); }

/// Whether its last field 1 has a name and an op type, which no function or MetaInfoDef does.
bool is_graph_def(std::string_view message) try {
  enum : uint8_t { kNode = 1, kName = 1, kOp = 2 };
  const std::string_view node = Field::last(message, kNode);
  const std::string_view op = Field::last(node, kOp);
  return !Field::last(node, kName).empty() && !op.empty() && op[0] > ' ';
} catch (const Error&) {
  return false;
}

/// Empty if the message is damaged, or that field is no message.
std::string_view message_in(std::string_view message, uint32_t number) try {
  return Field::last(message, number);
} catch (const Error&) {
  return {};
}

bool is_meta_graph(std::string_view message) {
  constexpr uint32_t kGraphDef = 2;
  return is_graph_def(message_in(message, kGraphDef));
}

/// A .fb file has no magic number, so this looks for the parts that ND4J always writes.
bool is_flat_graph(std::string_view file) try {
  using samediff::FlatGraph, samediff::FlatVariable;
  Budget budget(file.size());
  const FlatTable root(file, budget);
  root.table(FlatGraph::kConfiguration);
  const std::vector<FlatTable> variables = root.tables(FlatGraph::kVariables);
  if (variables.empty())
    return root.has(FlatGraph::kNodes) && root.tables(FlatGraph::kNodes).empty();
  variables[0].table(FlatVariable::kId);
  return root.has(FlatGraph::kNodes) && !variables[0].text(FlatVariable::kName).empty();
} catch (const Error&) {
  return false;
}

/// DL4J writes the configuration first. If the archive was packed anew, its directory tells.
bool is_dl4j_archive(std::string_view file) {
  constexpr size_t kFirstName = 30;
  if (!file.starts_with(kZip) || file.size() < kFirstName) return false;
  const std::string_view tail = file.substr(file.size() - std::min(file.size(), kHeadBytes));
  return file.substr(kFirstName).starts_with("configuration.json") ||
         (contains(tail, "configuration.json") && contains(tail, "coefficients.bin"));
}

/// It begins with the way in which Java allocated the buffer, after that word's length.
bool is_nd4j_array(std::string_view file) {
  for (const std::string_view mode :
       {"MIXED_DATA_TYPES", "LONG_SHAPE", "JAVACPP", "DIRECT", "HEAP"}) {
    if (file.starts_with(std::string{'\0', static_cast<char>(mode.size())}.append(mode)))
      return true;
  }
  return false;
}

std::optional<FileKind> model_kind(std::string_view file) {
  enum : uint8_t { kMetaGraph = 2, kOnnxGraph = 7 };
  if (is_nd4j_array(file)) return FileKind::kNd4jArray;
  if (is_dl4j_archive(file)) return FileKind::kDl4j;
  if (is_flat_graph(file)) return FileKind::kSameDiff;
  if (is_graph_def(file)) return FileKind::kGraphDef;
  if (!message_in(file, kOnnxGraph).empty()) return FileKind::kOnnx;
  if (is_meta_graph(message_in(file, kMetaGraph))) return FileKind::kSavedModel;
  return std::nullopt;
}

/// The start of a text file, from its first mark, in lower case. Empty for a binary file.
std::string text_head(std::string_view head) {
  const bool is_utf16 = head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
  if (is_utf16) head.remove_prefix(2);
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  std::string letters;
  for (const char c : head) {
    if (is_utf16 && c == 0) continue;
    if (is_control(c)) return "";
    if (letters.empty() && c <= ' ') continue;
    letters += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return letters;
}

const char* text_advice(std::string_view head, std::string_view file) {
  if (head.starts_with('<')) {
    return "an HTML or XML page, such as a server's error page: check the address";
  }
  if (head.starts_with('{')) {
    return contains(file, "\"weightsManifest\"") || contains(head, "\"modeltopology\"")
               ? "a TensorFlow.js model.json: use the model that it was converted from"
               : "JSON, such as a server's error or a model's settings: give the model itself";
  }
  if (contains(head, "model_checkpoint_path")) {
    return "a list of TensorFlow checkpoints: export the model as a SavedModel";
  }
  for (const char* field : {"node {", "node{", "node:", "library {", "meta_graphs", "ir_version"}) {
    if (contains(head, field)) return "a model in text form (.pbtxt): save it as binary";
  }
  return head.starts_with('#') ? "text, such as a .pbtxt: save the model as binary"
                               : "text, not a model in binary form: check the path or address";
}

/// Null if nothing is recognised.
const char* advice_for(std::string_view file) {
  if (file.empty()) return "empty: check that it was written or downloaded in full";
  const std::string_view head = file.substr(0, kHeadBytes);
  for (const auto& [offset, bytes, part, advice] : kMagics) {
    if (head.size() > offset && head.substr(offset).starts_with(bytes) && contains(head, part)) {
      return advice;
    }
  }
  if (file.ends_with(kTableMagic)) {
    return "the index of a TensorFlow checkpoint, which has no graph: give importSavedModel the "
           "files of a SavedModel's folder";
  }
  if (const std::string letters = text_head(head); !letters.empty()) {
    return text_advice(letters, file);
  }
  if (is_meta_graph(file)) {
    return "a TensorFlow MetaGraphDef (.meta): export a SavedModel, or freeze the graph";
  }
  return nullptr;
}

}  // namespace

void refuse_other_kinds(std::string_view file, FileKind expected) {
  if (model_kind(file) != expected) refuse_known_kinds(file);
}

void refuse_known_kinds(std::string_view file) {
  // The structure decides first, since a name in a model could spell another format's magic.
  const std::optional<FileKind> kind = model_kind(file);
  const char* advice = kind ? kModelAdvice[static_cast<size_t>(*kind)] : advice_for(file);
  if (advice) fail(ErrorCode::kFormat, "the file is ", advice);
}

void refuse_models(std::string_view file) {
  if (model_kind(file)) refuse_known_kinds(file);
}

void refuse_text(std::string_view file) {
  // A few numbers may happen to spell text.
  constexpr size_t kMinLetters = 32;
  const std::string letters = text_head(file.substr(0, kHeadBytes));
  const bool is_ascii = std::ranges::all_of(letters, [](int8_t c) { return c > 0; });
  const bool is_download = letters.starts_with("<!doctype") || letters.starts_with("<html");
  if (is_download || (is_ascii && letters.size() >= kMinLetters && contains(letters, " "))) {
    refuse_known_kinds(file);
  }
}

}  // namespace nd
