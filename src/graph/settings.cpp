#include "graph/settings.h"

#include "array/apply.h"
#include "core/error.h"

namespace nd {
namespace {

/// The inputs are a result, the setting that it varies with, and the result again.
struct GuardSetting {
  static constexpr Traits traits{"setting"};
  std::string_view name;

  Layout view(ArraySpan inputs) const { return layout_of(inputs.back()); }
  NDArray vjp(const Backward& b) const {
    if (b.index() == 0) return b.grad();
    fail(ErrorCode::kGradient, name,
         " has no gradient, but is being differentiated: use stopGradient to make it a constant");
  }
};

}  // namespace

void guard_settings(const RegisteredOp& op, std::span<const Value> arguments, Arrays& results) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ParameterType type = op.schema().parameters[i].type;
    const auto* setting = std::get_if<NDArray>(&arguments[i]);
    if (type != ParameterType::kFloat && (type != ParameterType::kFloats || op.is_foreign()))
      continue;
    if (!setting || !Tape::any_follows(*setting)) continue;
    for (NDArray& result : results) {
      if (!result || !is_inexact(result.dtype())) continue;
      result = with_rule(GuardSetting{op.schema().parameters[i].name}, {result, *setting}, result);
    }
  }
}

}  // namespace nd
