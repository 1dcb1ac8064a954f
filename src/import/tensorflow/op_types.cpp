#include "import/tensorflow/op_types.h"

#include <algorithm>

#include "core/lasting.h"
#include "core/text.h"
#include "import/tensorflow/mappings/families.h"

namespace nd::tensorflow {
namespace {

/// In the order of Role.
constexpr std::string_view kTypesByRole[] = {
    "Placeholder PlaceholderV2",
    "Const HostConst",
    "NoOp PrintV2 ControlTrigger TensorArrayCloseV3",
    ("Identity RefIdentity Snapshot DeepCopy ReadVariableOp Print Enter RefEnter LoopCond "
     "NextIteration RefNextIteration GuaranteeConst DebugGradientIdentity"),
    "IdentityN",
    "Assert",
    "Merge RefMerge",
    "PartitionedCall StatefulPartitionedCall",
    "If StatelessIf",
    "Case StatelessCase",
    "While StatelessWhile",
    "VarHandleOp VariableV2 Variable HashTableV2",
};

const std::unordered_map<std::string_view, uint32_t>& roles() {
  static const auto by_type = make_lasting([] {
    std::unordered_map<std::string_view, uint32_t> found;
    for (uint32_t role = 0; role < std::size(kTypesByRole); ++role) {
      for (std::string_view type : split_outside_brackets(kTypesByRole[role], ' ')) {
        found.emplace(type, role);
      }
    }
    return found;
  });
  return by_type;
}

}  // namespace

const OpTypes& op_types() {
  static const OpTypes types = make_lasting([] { return OpTypes("tf.", kMappingFamilies); });
  return types;
}

Role role_of(std::string_view type) {
  const auto found = roles().find(type);
  return found == roles().end() ? Role::kOp : static_cast<Role>(found->second);
}

bool has_effect(std::string_view type) {
  constexpr std::string_view kTypes[] = {"CheckNumerics", "CheckNumericsV2", "TensorArrayWriteV3",
                                         "TensorArrayScatterV3", "TensorArraySplitV3"};
  return std::ranges::count(kTypes, type) > 0;
}

bool is_assignment(std::string_view type) { return type.starts_with("Assign"); }

std::vector<OpTypes::Entry> supported_types() {
  std::vector<OpTypes::Entry> entries = op_types().entries();
  entries.push_back({"Exit"});
  entries.push_back({"RefExit"});
  for (std::string_view type :
       {"Assign", "AssignAdd", "AssignSub", "AssignVariableOp", "AssignAddVariableOp",
        "AssignSubVariableOp", "InitializeTableV2", "LookupTableImportV2"}) {
    entries.push_back({type, "", "Only in a SavedModel, outside branches and loops."});
  }
  for (const auto& [type, role] : roles()) {
    const bool is_variable = static_cast<Role>(role) == Role::kVariable;
    entries.push_back(
        {type, type == "Identity" ? "identity" : "", is_variable ? "Only in a SavedModel." : ""});
  }
  return entries;
}

}  // namespace nd::tensorflow
