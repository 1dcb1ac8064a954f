// Calls an op with arguments that the fuzzer's bytes choose: eagerly, deferred, in inference and
// under a tape.
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "array/deferral.h"
#include "array/elements.h"
#include "array/tape.h"
#include "core/text.h"
#include "ops/registry/invoke.h"
#include "primitives/backward.h"
#include "targets.h"

namespace nd::fuzz {
namespace {

/// Zeros choose the tamest arguments, and arrays that agree, so that calls get past their checks.
class Chooser {
 public:
  explicit Chooser(std::string_view bytes) : bytes_(bytes) {}

  size_t below(size_t limit) {
    if (bytes_.empty()) return 0;
    const auto byte = static_cast<uint8_t>(bytes_[0]);
    bytes_.remove_prefix(1);
    return byte % limit;
  }

  std::vector<Value> arguments_for(const Schema& schema) {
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
  bool rarely() { return below(8) == 7; }

  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  DType dtype() { return below(2) == 0 ? DType::kFloat32 : static_cast<DType>(below(kDTypeCount)); }
  int64_t extreme() { return kExtremes[below(std::size(kExtremes))]; }
  int64_t integer() { return rarely() ? extreme() : one_of({1, 0, 2, 1, 3, -1, 4, -2, 5, -3, 33}); }

  double real() {
    return one_of<double>({1, 0.5, 0, 2, 3, -1, -2.5, 0.25, NAN, INFINITY, -INFINITY, 1e-300, 1e10,
                           0x1p31, 0x1p63, 1e300, -1e300});
  }

  Dims integers() {
    Dims list = Dims::filled(one_of({2, 1, 0, 3, 4, 5, 6, 8}), 1);
    for (int64_t& n : list) n = integer();
    return list;
  }

  /// One with a huge size is usually empty too, so that it can exist.
  Shape shape() {
    Shape sizes = Dims::filled(one_of({2, 1, 0, 3, 4, 4, 5}), 1);
    for (int64_t& size : sizes) size = one_of({2, 2, 1, 1, 3, 3, 4, 0, 5, 17});
    if (below(16) == 15) sizes.insert(below(sizes.size() + 1), 0);
    if (sizes.contains(0) && below(2) == 1) sizes[below(sizes.size())] = extreme();
    return below(64) == 63 ? sizes + Dims::filled(kMaxAxes - sizes.size(), 1) : sizes;
  }

  NDArray array(bool whole) {
    const Shape sizes = below(2) == 0 ? usual_shape_ : shape();
    NDArray x = NDArray::empty(whole ? DType::kInt64 : DType::kFloat64, sizes);
    const auto chosen = static_cast<int64_t>(below(9));
    for (int64_t i = 0; i < x.size(); ++i) {
      if (whole) x.data<int64_t>()[i] = i < chosen ? integer() : i % 2;
      if (!whole) x.data<double>()[i] = i < chosen ? real() : (i * 7 % 11 + 1) / 12.0;
    }
    const DType usual = whole ? one_of({DType::kInt64, DType::kInt32}) : usual_dtype_;
    x = copy_elements(x, rarely() ? dtype() : usual);
    if (x.ndim() == 0 || x.size() == 0 || below(2) == 0) return x;
    Dims strides = x.strides();
    const size_t axis = below(x.ndim());
    strides[axis] *= -static_cast<int64_t>(below(2));
    return x.view(sizes, strides, -strides[axis] * (sizes[axis] - 1));
  }

  std::string letters(std::string_view alphabet) {
    std::string result(below(12), ' ');
    for (char& letter : result) letter = alphabet[below(alphabet.size())];
    return result;
  }

  Value value_for(const Parameter& parameter) {
    if (!parameter.choices.empty() && (parameter.type == ParameterType::kChoice || rarely())) {
      return std::string(parameter.choices[below(parameter.choices.size())]);
    }
    switch (parameter.type) {
      case ParameterType::kArray:
        if (rarely()) return below(2) == 0 ? Value(real()) : Value(integers());
        return array(below(4) == 3);
      case ParameterType::kIndices:
        return array(!rarely());
      case ParameterType::kArrays: {
        Arrays list(one_of({2, 1, 3, 4, 0}));
        for (NDArray& x : list) x = array(below(4) == 3);
        return list;
      }
      case ParameterType::kInt:
      case ParameterType::kSize:
        return integer();
      case ParameterType::kInts:
        return integers();
      case ParameterType::kShape:
        return below(2) == 0 ? usual_shape_ : rarely() ? integers() : shape();
      case ParameterType::kFloat:
        return real();
      case ParameterType::kFloats: {
        std::vector<double> list(below(6));
        for (double& value : list) value = real();
        return list;
      }
      case ParameterType::kBool:
        return below(2) == 0;
      case ParameterType::kDType:
        return dtype();
      case ParameterType::kChoice:
      case ParameterType::kString:
        if (rarely()) return letters("ijk,.->");
        return std::string(one_of({"ij,jk->ik", "...i,...i", "ii", "i,j,k", "fro", ""}));
      case ParameterType::kSlices:
        if (rarely()) return letters("01-:,.");
        return text(one_of({"", "..., ", "None, ", "0, "}), integer(), ":", integer(), ":",
                    integer());
      case ParameterType::kStream:
        return below(2) == 0 ? RandomStream::fast(1) : RandomStream::tensorflow(1, 2);
    }
    return {};
  }

  std::string_view bytes_;
  Shape usual_shape_;
  DType usual_dtype_ = DType::kFloat32;
};

void for_each_array(std::vector<Value>& values, FunctionRef<void(NDArray&)> visit) {
  for (Value& value : values) {
    if (auto* x = std::get_if<NDArray>(&value)) visit(*x);
    if (auto* list = std::get_if<Arrays>(&value)) std::ranges::for_each(*list, visit);
  }
}

/// Inference may refuse what it cannot check, but may not be wrong.
void infer(const RegisteredOp& op, const std::vector<Value>& values, const Arrays& results) {
  Arrays types;
  succeeds([&] { types = infer_op(op, values); });
  for (size_t i = 0; i < std::min(types.size(), results.size()); ++i) {
    if (!results[i] || !types[i]) continue;
    if (types[i].dtype() != results[i].dtype() ||
        (types[i].has_rank() && !shapes_agree(types[i].shape(), results[i].shape()))) {
      report(text(op.name(), ": inferred ", describe(types[i]), ", got ", describe(results[i])));
    }
  }
}

void differentiate(const RegisteredOp& op, std::vector<Value> values) {
  Tape tape;
  Arrays inputs;
  for_each_array(values, [&](NDArray& x) { inputs.push_back(x = tape.watch(x)); });
  Arrays results;
  run_op(op, values, results);
  if (results.empty() || !results[0]) return;
  backward(tape, results[0], scalar(1, results[0].dtype()), inputs);
}

void run_deferred(const RegisteredOp& op, const std::vector<Value>& values) {
  Deferral::least_size = 0;
  const Deferral deferral(true);
  Arrays results;
  run_op(op, values, results);
  for (const NDArray& x : results) {
    if (x) x.data();
  }
}

std::string describe_value(const Value& value) {
  if (const auto* x = std::get_if<NDArray>(&value)) {
    std::string result = describe(*x);
    const std::vector<double> elements = to_doubles(*x);
    for (size_t i = 0; i < elements.size() && i < 8; ++i) result += text(" ", elements[i]);
    return result;
  }
  std::string result = is_given(value) ? "" : "-";
  if (const auto* list = std::get_if<Arrays>(&value)) {
    for (const NDArray& x : *list) result += text("(", describe_value(x), ")");
  }
  if (const auto* list = std::get_if<std::vector<double>>(&value)) {
    for (double real : *list) result += text(real, " ");
  }
  if (const auto* real = std::get_if<double>(&value)) return text(*real);
  if (const auto* whole = std::get_if<int64_t>(&value)) return text(*whole);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* dtype = std::get_if<DType>(&value)) return text(*dtype);
  if (const auto* list = std::get_if<Dims>(&value)) return text(*list);
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  return result;
}

void print_call(const RegisteredOp& op, const std::vector<Value>& values) {
  std::string call = text("call: ", op.name());
  for (size_t i = 0; i < values.size(); ++i) {
    if (!is_given(values[i])) continue;
    call += text("; ", op.schema().parameters[i].name, " = ", describe_value(values[i]));
  }
  std::fputs((call + "\n").c_str(), stderr);
}

}  // namespace

void try_op(std::string_view choices) {
  static const bool prints_calls = std::getenv("ND4WASM_FUZZ_PRINT") != nullptr;
  Chooser chooser(choices);
  const size_t low = chooser.below(256);
  const RegisteredOp& op = all_ops()[(chooser.below(256) << 8 | low) % all_ops().size()];
  std::vector<Value> values = chooser.arguments_for(op.schema());
  if (prints_calls) print_call(op, values);
  Arrays results;
  if (succeeds([&] { (op.is_foreign() ? run_op : call_op)(op, values, results); })) {
    succeeds([&] { differentiate(op, values); });
    succeeds([&] { run_deferred(op, values); });
  } else {
    results.clear();
  }
  infer(op, values, results);
  for_each_array(values, [&](NDArray& x) {
    if (chooser.below(4) == 3) return;
    Shape shape = x.shape();
    for (int64_t& size : shape) size = chooser.below(2) == 0 ? size : kUnknown;
    x = chooser.below(8) == 7 ? NDArray::without_rank(x.dtype())
                              : NDArray::without_data(x.dtype(), shape);
  });
  infer(op, values, results);
}

}  // namespace nd::fuzz
