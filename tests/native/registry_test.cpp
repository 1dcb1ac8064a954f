// Calls every op with arbitrary arguments, so that the sanitizers see them all.
#include "ops/registry/registry.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "array/elements.h"
#include "array/tape.h"
#include "core/error.h"
#include "ops/registry/dtype_rule.h"
#include "ops/registry/invoke.h"
#include "primitives/backward.h"

namespace nd {
namespace {

class ArgumentMaker {
 public:
  std::vector<Value> arguments_for(const Schema& schema) {
    // Most calls should get past their checks, so arrays tend to agree.
    usual_shape_ = shape();
    usual_dtype_ = dtype();
    std::vector<Value> values;
    for (const Parameter& parameter : schema.parameters) {
      const bool may_omit = parameter.optional || !parameter.default_text.empty();
      values.push_back(may_omit && below(2) == 0 ? Value() : value_for(parameter));
    }
    return values;
  }

 private:
  int64_t below(size_t limit) { return static_cast<int64_t>(engine_() % limit); }

  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  DType dtype() { return below(2) == 0 ? DType::kFloat64 : static_cast<DType>(below(kDTypeCount)); }
  double real() { return one_of<double>({0, 0.25, 0.5, 1, 1, 2, 3, -1, -2.5, NAN, INFINITY}); }

  Shape shape() {
    Shape sizes;
    const int64_t usual = one_of<int64_t>({1, 2, 3, 5, 9});
    for (int64_t left = below(4); left > 0; --left) sizes.push_back(below(3) ? usual : below(5));
    return sizes;
  }

  NDArray array(bool whole) {
    NDArray x = NDArray::empty(DType::kFloat64, below(3) > 0 ? usual_shape_ : shape());
    const bool tame = below(3) > 0;
    for (double& value : std::span(x.data<double>(), x.size())) {
      value = !tame ? real() : whole ? below(2) : below(100) / 100.0;
    }
    x = copy_elements(x, whole ? DType::kInt32 : below(4) > 0 ? usual_dtype_ : dtype());
    if (x.ndim() == 0 || x.size() == 0 || below(2) == 0) return x;
    Dims strides = x.strides();
    strides.back() = -1;
    return x.view(x.shape(), strides, x.dim(-1) - 1);
  }

  Value value_for(const Parameter& parameter) {
    switch (parameter.type) {
      case ParameterType::kArray:
        return below(5) == 0 ? Value(real()) : array(below(8) == 0);
      case ParameterType::kIndices:
        return array(true);
      case ParameterType::kArrays:
        return Arrays{array(false), array(false)};
      case ParameterType::kInt:
      case ParameterType::kSize:
        return below(6) - 2;
      case ParameterType::kInts:
        return below(2) == 0 ? Dims{below(4) - 1} : Dims{below(3), below(3)};
      case ParameterType::kShape:
        return below(2) == 0 ? usual_shape_ : shape();
      case ParameterType::kFloat:
        return real();
      case ParameterType::kFloats:
        return std::vector<double>{real(), real()};
      case ParameterType::kBool:
        return below(2) == 0;
      case ParameterType::kDType:
        return dtype();
      case ParameterType::kChoice:
        return std::string(parameter.choices[below(parameter.choices.size())]);
      case ParameterType::kString:
        return std::string(one_of({"ij,jk->ik", "...i,...i", "ii,", "fro", ""}));
      case ParameterType::kSlices:
        return std::string(one_of({"::-1", "0", "..., 1:", "None, -9:9:2", "1:1"}));
      case ParameterType::kStream:
        return below(2) == 0 ? RandomStream::fast(1) : RandomStream::tensorflow(1, 2);
    }
    return {};
  }

  std::mt19937 engine_{1};
  Shape usual_shape_;
  DType usual_dtype_ = DType::kFloat64;
};

/// Inference, with the arrays' data and without, and the dtype rules must agree with the results.
void expect_inferred(const RegisteredOp& op, std::vector<Value> values, const Arrays& results) {
  const auto expect_agreement = [&](const Arrays& types) {
    ASSERT_EQ(types.size(), results.size());
    for (size_t i = 0; i < types.size(); ++i) {
      if (!results[i]) continue;
      EXPECT_TRUE(types[i].dtype() == results[i].dtype() &&
                  (!types[i].has_rank() || shapes_agree(types[i].shape(), results[i].shape())))
          << "inferred " << describe(types[i]) << ", got " << describe(results[i]);
    }
  };
  expect_agreement(infer_op(op, values));
  const std::vector<Result>& declared = op.schema().results;
  if (declared[0].is_list) return;
  for (size_t i = 0; i < declared.size(); ++i) {
    if (declared[i].is_list || !results[i]) break;
    EXPECT_EQ(name_of(apply_dtype_rule(declared[i].dtype_rule, Arguments(op.schema(), values))),
              name_of(results[i].dtype()));
  }
  for (const bool sizes_known : {true, false}) {
    for (Value& value : values) {
      NDArray* x = std::get_if<NDArray>(&value);
      if (!x) continue;
      *x = NDArray::without_data(x->dtype(),
                                 sizes_known ? x->shape() : Dims::filled(x->ndim(), kUnknown));
    }
    try {
      expect_agreement(infer_op(op, values));
    } catch (const Error& error) {
      // Floats may be stored as integers only if they are seen to be whole.
      if (!std::string_view(error.what()).ends_with("convert them with astype")) throw;
    }
  }
}

void expect_gradients(const RegisteredOp& op, std::vector<Value> values) try {
  Tape tape;
  Arrays inputs;
  for (Value& value : values) {
    if (auto* x = std::get_if<NDArray>(&value)) inputs.push_back(*x = tape.watch(*x));
  }
  Arrays results;
  run_op(op, values, results);
  if (results.empty() || !results[0]) return;
  const Arrays gradients = backward(tape, results[0], scalar(1, results[0].dtype()), inputs);
  for (size_t i = 0; i < inputs.size(); ++i) EXPECT_EQ(describe(gradients[i]), describe(inputs[i]));
} catch (const Error& error) {
  EXPECT_TRUE(error.code() == ErrorCode::kUnsupported || error.code() == ErrorCode::kSingular)
      << "the gradient failed: " << error.what();
}

std::string describe_call(const RegisteredOp& op, const std::vector<Value>& values) {
  std::string call = op.name();
  for (const Value& value : values) {
    if (const auto* x = std::get_if<NDArray>(&value))
      call += text(", ", describe(*x));
    else if (const auto* real = std::get_if<double>(&value))
      call += text(", ", *real);
    else if (const auto* whole = std::get_if<int64_t>(&value))
      call += text(", ", *whole);
    else if (const auto* list = std::get_if<Dims>(&value))
      call += text(", ", *list);
    else
      call += is_given(value) ? ", …" : ", -";
  }
  return call;
}

/// Returns whether the op took the arguments.
bool try_call(const RegisteredOp& op, const std::vector<Value>& values) {
  SCOPED_TRACE(describe_call(op, values));
  Arrays results;
  try {
    (op.is_foreign() ? run_op : call_op)(op, values, results);
  } catch (const Error& error) {
    EXPECT_NE(error.code(), ErrorCode::kInternal) << error.what();
    return false;
  }
  EXPECT_NO_THROW(expect_inferred(op, values, results));
  // Its y stands for a result computed off the tape, so watching it is rightly an error.
  if (op.name() != "attach_gradient") expect_gradients(op, values);
  return true;
}

class EveryOp : public testing::TestWithParam<std::string> {};

TEST_P(EveryOp, RefusesCleanlyOrAgreesWithInference) {
  const RegisteredOp& op = find_op(GetParam());
  const uint64_t bytes_before = Buffer::live_bytes();
  ArgumentMaker maker;
  for (int accepted = 0, tries = 0; accepted < 150 && tries < 1500 && !HasFailure(); ++tries) {
    accepted += try_call(op, maker.arguments_for(op.schema()));
  }
  EXPECT_EQ(Buffer::live_bytes(), bytes_before);
}

// A saved graph may leave out any argument.
TEST_P(EveryOp, SurvivesAMissingArgument) {
  const RegisteredOp& op = find_op(GetParam());
  ArgumentMaker maker;
  for (size_t tries = 0; tries < 40 * op.schema().parameters.size(); ++tries) {
    std::vector<Value> values = maker.arguments_for(op.schema());
    values[tries % values.size()] = Value();
    try {
      Arrays results;
      if (tries / values.size() % 2 == 0) {
        run_op(op, values, results);
      } else {
        infer_op(op, values);
      }
    } catch (const Error& error) {
      EXPECT_NE(error.code(), ErrorCode::kInternal) << error.what();
    }
  }
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const RegisteredOp& op : all_ops()) names.push_back(op.name());
  return names;
}

INSTANTIATE_TEST_SUITE_P(Registry, EveryOp, testing::ValuesIn(op_names()), [](const auto& info) {
  std::string name = info.param;
  std::ranges::replace(name, '.', '_');
  return name;
});

TEST(Registry, DoesNotOverflowTheStridesOfAnEmptyShape) {
  const Value values[] = {NDArray::empty(DType::kInt32, {0}), Dims{int64_t{1} << 62, 0, 6}};
  Arrays results;
  run_op(find_op("tf.UnravelIndex"), values, results);
  EXPECT_EQ(describe(results[0]), "int32 [3, 0]");
}

TEST(Registry, GivesEachNameToOneOp) {
  for (const RegisteredOp& op : all_ops()) {
    EXPECT_EQ(&find_op(op.name()), &op) << op.name();
    for (std::string_view alias : op.aliases()) EXPECT_EQ(&find_op(alias), &op) << alias;
  }
}

}  // namespace
}  // namespace nd
