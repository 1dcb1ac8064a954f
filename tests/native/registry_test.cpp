// Calls every op with arbitrary arguments, so that the sanitizers see them all.
#include "ops/registry/registry.h"

#include <gtest/gtest.h>

#include "array/elements.h"
#include "array/tape.h"
#include "calls/call_search.h"
#include "core/error.h"
#include "ops/registry/dtype_rule.h"
#include "ops/registry/invoke.h"
#include "primitives/backward.h"

namespace nd {
namespace {

/// With the inputs' shapes, then their ranks, then only their dtypes.
void expect_nd4j_inferred(const RegisteredOp& op, Call values,
                          FunctionRef<void(const Arrays&)> expect_agreement) try {
  for (int forgotten = 0; forgotten < 3; ++forgotten) {
    for_each_array(values, [&](NDArray& x) {
      const Shape shape = forgotten == 0 ? x.shape() : Dims::filled(x.ndim(), kUnknown);
      x = forgotten < 2 ? NDArray::without_data(x.dtype(), shape)
                        : NDArray::without_rank(x.dtype());
    });
    expect_agreement(infer_op(op, values));
  }
} catch (const Error& error) {
  if (!std::string_view(error.what()).ends_with("while sizes are unknown")) throw;
}

/// Inference, with the arrays' data and without, and the dtype rules must agree with the results.
void expect_inferred(const RegisteredOp& op, Call values, const Arrays& results) {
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
  if (op.nd4j_row()) return expect_nd4j_inferred(op, values, expect_agreement);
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

/// An op may refuse the gradient of a later input, such as a box, and still give the first one's.
void expect_gradients(const RegisteredOp& op, const Call& given, size_t max_inputs = SIZE_MAX) try {
  Tape tape;
  Arrays inputs;
  Call values = given;
  for_each_array(values, [&](NDArray& x) {
    if (!x.is_list() && inputs.size() < max_inputs) inputs.push_back(x = tape.watch(x));
  });
  Arrays results;
  run_op(op, values, results);
  if (results.empty() || !results[0]) return;
  const Arrays gradients = backward(tape, {results[0]}, {scalar(1, results[0].dtype())}, inputs);
  for (size_t i = 0; i < inputs.size(); ++i) EXPECT_EQ(describe(gradients[i]), describe(inputs[i]));
} catch (const Error& error) {
  const ErrorCode code = error.code();
  if (code == ErrorCode::kGradient && max_inputs > 1) return expect_gradients(op, given, 1);
  EXPECT_TRUE(code == ErrorCode::kGradient || code == ErrorCode::kUnsupported ||
              code == ErrorCode::kSingular)
      << "the gradient failed: " << error.what();
}

/// attach_gradient's y stands for a result computed off the tape, so watching it is rightly an
/// error; and the others fill elements of a list, which they may not do twice.
bool can_run_on_tape(const RegisteredOp& op) {
  const std::string_view others[] = {"attach_gradient", "tf.TensorArrayWriteV3",
                                     "tf.TensorArrayScatterV3", "tf.TensorArraySplitV3"};
  return std::ranges::count(others, op.name()) == 0;
}

/// Tells the search how the op took its next call.
void try_next_call(const RegisteredOp& op, CallSearch& search) {
  const Call values = search.next();
  Arrays results;
  try {
    (op.is_foreign() ? run_op : call_op)(op, values, results);
  } catch (const Error& error) {
    EXPECT_TRUE(error.code() != ErrorCode::kInternal && (op.nd4j_row() || !search.is_at_example()))
        << error.what() << "\n"
        << describe_call(op, values);
    return search.note_refusal(error.what());
  }
  search.note_acceptance(results);
  SCOPED_TRACE(describe_call(op, values));
  EXPECT_NO_THROW(expect_inferred(op, values, results));
  if (can_run_on_tape(op)) expect_gradients(op, values);
}

class EveryOp : public testing::TestWithParam<std::string> {};

TEST_P(EveryOp, AcceptsCallsAndAgreesWithInference) {
  constexpr size_t kWanted = 100;
  constexpr size_t kMaxTries = 20000;
  const RegisteredOp& op = find_op(GetParam());
  const uint64_t bytes_before = Buffer::live_bytes();
  {
    CallSearch search(op);
    for (size_t tries = 0; search.full_calls() < kWanted && tries < kMaxTries; ++tries) {
      try_next_call(op, search);
      if (HasFailure()) return;
    }
    // tf._Handle marks what cannot run, and so refuses every call.
    EXPECT_EQ(search.full_calls(), op.name() == "tf._Handle" ? 0 : kWanted)
        << "it needs a row in calls/examples.cpp";
  }
  EXPECT_EQ(Buffer::live_bytes(), bytes_before);
}

// A saved graph may leave out any argument.
TEST_P(EveryOp, SurvivesAMissingArgument) {
  const RegisteredOp& op = find_op(GetParam());
  CallSearch search(op);
  for (size_t tries = 0; tries < 20 && !op.schema().parameters.empty(); ++tries) {
    const Call whole = search.next();
    for (size_t i = 0; i < whole.size(); ++i) {
      Call values = whole;
      values[i] = Value();
      try {
        Arrays results;
        if (tries % 2 == 0) {
          run_op(op, values, results);
        } else {
          infer_op(op, values);
        }
      } catch (const Error& error) {
        EXPECT_NE(error.code(), ErrorCode::kInternal) << error.what();
      }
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
