// ND4J's five op classes. They run our own ops, whose checks and streams the manual describes.
#include <memory>

#include "core/error.h"
#include "custom_op.h"
#include "ops/nd4j/op_call.h"

namespace nd::bindings {
namespace {

using Form = std::span<const JsValue>;
using Names = std::span<const char* const>;

/// A class for one op, whose constructors give it all its lists.
class FixedOp : public DynamicCustomOp {
 public:
  /// A form that begins with a SameDiff adds the node at once.
  void construct(Form arguments) override {
    DynamicCustomOp::construct(arguments);
    if (is_in_graph()) node();
  }

  Names tensorflow_names() const override { return tensorflow_names_; }
  bool has_zero_gradient() const override { return diff_ == Diff::kZeros; }

  void require_inputs() const override {
    if (items(kInputs).empty()) fail(ErrorCode::kArgument, "the op was made without inputs");
  }

 protected:
  enum class Diff : uint8_t { kNone, kZeros };

  FixedOp(const char* name, std::initializer_list<const char*> tensorflow_names, Diff diff)
      : DynamicCustomOp(find_op(name)), tensorflow_names_(tensorflow_names), diff_(diff) {}

  /// Sets the op's parameters from the lists.
  virtual void fill(Items& all, const Items& inputs) const = 0;

  Items arguments(const Items& inputs) const override {
    Items all(schema().parameters.size());
    require_at_most(kBArgs, items(kBArgs), 0);
    fill(all, inputs);
    return all;
  }

  static void require_at_most(List list, const Items& given, size_t count) {
    if (given.size() <= count) return;
    fail(ErrorCode::kArgument, "expected at most ", count, " ", kListNames[list], ", got ",
         given.size());
  }

  void refuse_lists(std::initializer_list<List> lists) const {
    for (const List list : lists) require_at_most(list, items(list), 0);
  }

  NodeArgument& parameter(Items& all, const char* name) const {
    return all[schema().index_of(name)];
  }

  void put(Items& all, List list, const Items& given,
           std::initializer_list<const char*> names) const {
    require_at_most(list, given, names.size());
    for (size_t i = 0; i < given.size(); ++i) parameter(all, names.begin()[i]) = given[i];
  }

  void put_dtype(Items& all) const {
    parameter(all, "dtype") = {output_dtype().value_or(DType::kFloat32)};
    put(all, kDArgs, items(kDArgs), {"dtype"});
  }

  /// A shape and one parameter, a dtype, and for TensorFlow's stream up to two seeds.
  void put_sampler(Items& all, const Items& inputs, const char* name, bool needs_seeds) const {
    put(all, kInputs, inputs, {"shape", name});
    if (!inputs.empty()) {
      const NDArray& shape = array_of(inputs[0]);
      if (shape && shape.has_rank() && shape.ndim() == 0)
        fail(ErrorCode::kArgument, "expected a list for the shape, got one number");
    }
    put_dtype(all);
    const Items& seeds = items(kIArgs);
    require_at_most(kIArgs, seeds, 2);
    if (seeds.empty() && !needs_seeds) return;
    const auto seed = [&](size_t i) {
      return i < seeds.size() ? std::get<int64_t>(seeds[i].literal) : 0;
    };
    parameter(all, "stream") = {RandomStream::tensorflow(seed(0), seed(1))};
  }

 private:
  std::vector<const char*> tensorflow_names_;
  Diff diff_;
};

class OneHot : public FixedOp {
 public:
  OneHot() : FixedOp("onehot", {"OneHot"}, Diff::kZeros) {}

 private:
  /// (indices, [out,] depth[, axis, on, off]), or without out a dtype after those.
  bool read_form(Form form) override {
    const size_t count = form.size();
    const bool has_out = !is_in_graph() && (count == 3 || (count == 6 && !form[5].is_text()));
    if (!has_out && count != 2 && count != 5 && count != 6) return false;
    add(kInputs, form[0]);
    if (has_out && form[1].is_given()) add(kOutputs, form[1]);
    const Form rest = form.subspan(1 + has_out);
    const auto add_or = [&](List list, size_t i, const Value& fallback) {
      i < rest.size() && rest[i].is_given() ? add(list, rest[i]) : add_literal(list, fallback);
    };
    // ND4J's (indices, depth) alone uses axis 0.
    add_or(kIArgs, 1, int64_t{is_in_graph() || has_out ? -1 : 0});
    add(rest[0].is_variable() && !rest[0].is_text() ? kInputs : kIArgs, rest[0]);
    add_or(kTArgs, 2, 1.0);
    add_or(kTArgs, 3, 0.0);
    if (rest.size() == 5) add_or(kDArgs, 4, DType::kFloat32);
    return true;
  }

  /// As in libnd4j, an iArg wins for the depth, and the inputs win for on and off.
  void fill(Items& all, const Items& inputs) const override {
    put(all, kTArgs, items(kTArgs), {"on", "off"});
    put(all, kInputs, inputs, {"indices", "depth", "on", "off"});
    put(all, kIArgs, items(kIArgs), {"axis", "depth"});
    put_dtype(all);
  }
};

class Rank : public FixedOp {
 public:
  Rank() : FixedOp("rank", {"Rank"}, Diff::kZeros) {}

 private:
  /// (x), and in a graph ND4J's inPlace, which means nothing for this op.
  bool read_form(Form form) override {
    if (form.empty() || form.size() > (is_in_graph() ? 2 : 1)) return false;
    add(kInputs, form[0]);
    return true;
  }

  void fill(Items& all, const Items& inputs) const override {
    refuse_lists({kIArgs, kTArgs, kDArgs});
    put(all, kInputs, inputs, {"x"});
  }
};

class Lu : public FixedOp {
 public:
  Lu() : FixedOp("lu", {"Lu"}, Diff::kNone) {}

  /// The factors have the input's dtype.
  Arrays infer_from(const std::vector<DType>& input_dtypes) const override {
    if (input_dtypes.empty()) require_inputs();
    return FixedOp::infer_from(input_dtypes);
  }

 private:
  bool read_form(Form form) override {
    if (form.size() == 1) add(kInputs, form);
    return form.size() == 1;
  }

  void fill(Items& all, const Items& inputs) const override {
    refuse_lists({kTArgs, kDArgs});
    put(all, kInputs, inputs, {"a"});
    put(all, kIArgs, items(kIArgs), {"indexDtype"});
    Value& dtype = parameter(all, "indexDtype").literal;
    if (is_given(dtype)) dtype = nd4j::dtype_coded(std::get<int64_t>(dtype));
  }
};

class RandomBernoulli : public FixedOp {
 public:
  RandomBernoulli() : FixedOp("random_bernoulli", {}, Diff::kZeros) {}

 private:
  /// (shape, out, p), and in a graph (shape, p).
  bool read_form(Form form) override {
    if (form.size() != (is_in_graph() ? 2 : 3)) return false;
    const Value given = form.back().scalar("p");
    const auto* p = std::get_if<double>(&given);
    if (!p || !(*p >= 0 && *p <= 1)) form.back().refuse("p from 0 to 1", "the probability");
    add(kInputs, form[0]);
    if (!is_in_graph() && form[1].is_given()) add(kOutputs, form[1]);
    add_literal(kTArgs, given);
    return true;
  }

  void fill(Items& all, const Items& inputs) const override {
    put(all, kTArgs, items(kTArgs), {"p"});
    put_sampler(all, inputs, "p", false);
  }
};

class RandomPoisson : public FixedOp {
 public:
  RandomPoisson() : FixedOp("random_poisson", {"RandomPoisson", "RandomPoissonV2"}, Diff::kNone) {}

 private:
  /// (shape, rate, ...seeds)
  bool read_form(Form form) override {
    if (form.size() < 2) return false;
    add(kInputs, form.first(2));
    for (const JsValue& seeds : form.subspan(2)) {
      for (const JsValue& seed : seeds.items()) {
        // A seed is 64 bits, with a sign or without.
        const Value given = seed.scalar("a seed");
        const auto* large = std::get_if<uint64_t>(&given);
        add_literal(kIArgs, large ? static_cast<int64_t>(*large) : seed.integer("a seed"));
      }
    }
    for (int i = 0; i < 2 && form.size() == 2 && !is_in_graph(); ++i)
      add_literal(kIArgs, int64_t{0});
    return true;
  }

  void fill(Items& all, const Items& inputs) const override {
    refuse_lists({kTArgs});
    put_sampler(all, inputs, "rate", true);
    parameter(all, "validate") = {false};
  }
};

template <class Class>
Class* construct(const JsValue& arguments) {
  auto op = std::make_unique<Class>();
  op->construct(arguments.items());
  return op.release();
}

template <class Class>
void bind_heir(const char* name) {
  emscripten::class_<Class, emscripten::base<DynamicCustomOp>>(name).constructor(
      &constructor<construct<Class>>, emscripten::allow_raw_pointers());
}

}  // namespace

EMSCRIPTEN_BINDINGS(op_classes) {
  bind_heir<OneHot>("OneHot");
  bind_heir<Rank>("Rank");
  bind_heir<Lu>("Lu");
  bind_heir<RandomBernoulli>("RandomBernoulli");
  bind_heir<RandomPoisson>("RandomPoisson");
}

}  // namespace nd::bindings
