#include "import/onnx/op_types.h"

#include <algorithm>

#include "core/error.h"
#include "core/lasting.h"
#include "import/onnx/classical.h"
#include "import/onnx/mappings/families.h"

namespace nd::onnx {
namespace {

constexpr int64_t kOldestOpset = 6;
constexpr int64_t kNewestOpset = 27;

/// In the order of Role.
constexpr std::string_view kTypesByRole[] = {"Constant", "Identity", "If",
                                             "Loop",     "Scan",     "SequenceMap"};

/// The op types that opsets 2 to 6 changed. A model may state an older opset if it has none of
/// them.
constexpr std::string_view kChangedEarly =
    " Abs Add BatchNormalization Cast Ceil Clip Concat Div Dropout Elu Exp Floor GRU Gemm "
    "GlobalLpPool HardSigmoid InstanceNormalization LeakyRelu Log LpPool Max Mean Min Mul Neg "
    "PRelu Pad Reciprocal Relu Reshape Selu Sigmoid Split Sqrt Sub Sum Tanh Tile ";

}  // namespace

const OpTypes& op_types() {
  static const OpTypes types = make_lasting([] { return OpTypes("onnx.", kMappingFamilies); });
  return types;
}

Role role_of(std::string_view type) {
  return static_cast<Role>(std::ranges::find(kTypesByRole, type) - std::begin(kTypesByRole));
}

std::vector<OpTypes::Entry> supported_types() {
  std::vector<OpTypes::Entry> entries = op_types().entries();
  for (std::string_view type : kTypesByRole) {
    entries.push_back({type, type == "Identity" ? "identity" : ""});
  }
  for (std::string_view type : {"Optional", "OptionalGetElement", "OptionalHasElement"}) {
    entries.push_back({type});
  }
  for (std::string_view type : classical_types()) entries.push_back({type});
  return entries;
}

void check_opset(std::string_view type, int64_t opset) {
  if (opset >= kOldestOpset && opset <= kNewestOpset) return;
  const bool is_unchanged = kChangedEarly.find(text(" ", type, " ")) == std::string_view::npos;
  if (opset > 0 && opset < kOldestOpset && is_unchanged) return;
  fail(ErrorCode::kUnsupported, "the model has ", type, " of opset ", opset, ", but only opsets ",
       kOldestOpset, " to ", kNewestOpset,
       " are supported: convert it with onnx.version_converter");
}

}  // namespace nd::onnx
