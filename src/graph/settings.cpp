#include "graph/settings.h"

#include "array/tape.h"
#include "core/error.h"

namespace nd {
namespace {

NDArray refuse_setting(const Backward& b) {
  if (b.index() == 0) return b.grad();
  const Parameter& setting = all_ops()[b.saved()[0]].schema().parameters[b.saved()[1]];
  fail(ErrorCode::kGradient, setting.name,
       " has no gradient, but is being differentiated: use stopGradient to make it a constant");
}

constexpr Primitive kSetting{"setting", refuse_setting};

}  // namespace

void guard_settings(const RegisteredOp& op, std::span<const Value> arguments, Arrays& results) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ParameterType type = op.schema().parameters[i].type;
    const auto* setting = std::get_if<NDArray>(&arguments[i]);
    if (type != ParameterType::kFloat && (type != ParameterType::kFloats || op.is_foreign()))
      continue;
    if (!setting || !Tape::any_follows(*setting)) continue;
    for (NDArray& result : results) {
      if (!result || !is_float(result.dtype())) continue;
      const NDArray unguarded = std::exchange(result, result.alias());
      Tape::record(kSetting, {unguarded, *setting}, {result},
                   {&op - all_ops().data(), static_cast<int64_t>(i)});
    }
  }
}

}  // namespace nd
