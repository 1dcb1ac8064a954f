#include "ops/registry/call.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/registry/invoke.h"

namespace nd {

Value Argument::value() const {
  switch (kind_) {
    case Kind::kArray: {
      const auto& x = *static_cast<const NDArray*>(object_);
      return x ? Value(x) : Value();
    }
    case Kind::kArrays:
      return *static_cast<const Arrays*>(object_);
    case Kind::kDims:
      return *static_cast<const Dims*>(object_);
    case Kind::kReals:
      return *static_cast<const std::vector<double>*>(object_);
    case Kind::kWord:
      return std::string(static_cast<const char*>(object_));
    case Kind::kStream:
      return Ref<RandomStream>::share(stream_);
    case Kind::kBool:
      return integer_ != 0;
    case Kind::kDType:
      return static_cast<DType>(integer_);
    case Kind::kReal:
      return real_;
    case Kind::kInteger:
      return integer_;
    default:
      return {};
  }
}

Arrays call_many(const char* name, std::initializer_list<Argument> leading,
                 std::initializer_list<Option> options) {
  const RegisteredOp& op = find_op(name);
  std::vector<Value> values(op.schema().parameters.size());
  const auto pass = [&](size_t index, const Argument& given) {
    if (index >= values.size()) fail(ErrorCode::kInternal, name, " has no such parameter");
    values[index] = given.value();
  };
  for (const Argument& given : leading) pass(&given - leading.begin(), given);
  // The op that the user called answers for overflow, and imported nodes wrap.
  if (op.schema().has_overflow) pass(values.size() - 1, "wrap");
  for (const Option& option : options) pass(op.schema().index_of(option.name), option.value);
  Arrays results;
  run_op(op, values, results);
  return results;
}

NDArray call(const char* op, std::initializer_list<Argument> leading,
             std::initializer_list<Option> options) {
  return call_many(op, leading, options).at(0);
}

Dims known_integers(const NDArray& x) {
  if (!is_integer(x.dtype())) fail(ErrorCode::kDType, "expected integers, got ", describe(x));
  if (!x.has_data()) throw ShapeNotKnown{};
  const NDArray wide = packed(x, DType::kInt64);
  Dims integers(wide.data<int64_t>(), wide.data<int64_t>() + wide.size());
  for (int64_t& n : integers) n = std::max(n, kUnknown + 1);
  return integers;
}

std::vector<double> known_reals(const NDArray& x) {
  if (!x.has_data()) throw ShapeNotKnown{};
  return to_doubles(x);
}

}  // namespace nd
