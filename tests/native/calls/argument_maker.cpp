#include "argument_maker.h"

#include <cmath>

#include "array/elements.h"
#include "core/text.h"
#include "primitives/complex.h"

namespace nd {
namespace {

double plain_value(bool whole, int64_t i) {
  return whole ? static_cast<double>(i % 2) : static_cast<double>(i * 7 % 11 + 1) / 12;
}

std::string describe_value(const Value& value) {
  if (const auto* x = std::get_if<NDArray>(&value)) {
    std::string result = describe(*x);
    if (x->is_list()) return result;
    const std::vector<double> elements = to_doubles(is_complex(x->dtype()) ? view_as_real(*x) : *x);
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

}  // namespace

Call ArgumentMaker::arguments_for(const Schema& schema) {
  usual_shape_ = shape();
  usual_dtype_ = dtype();
  Call call;
  for (const Parameter& parameter : schema.parameters) call.push_back(value_for(parameter));
  return call;
}

void ArgumentMaker::vary(const Schema& schema, Call& call, size_t index) {
  Arrays arrays;
  for_each_array(call, [&](NDArray& x) { arrays.push_back(x); });
  if (!arrays.empty()) {
    usual_shape_ = arrays[below(arrays.size())].shape();
    usual_dtype_ = arrays[below(arrays.size())].dtype();
  }
  if (schema.index_of("iArgs") < call.size() && below(4) != 3 && vary_item(call[index])) return;
  call[index] = value_for(schema.parameters[index]);
}

bool ArgumentMaker::vary_item(Value& list) {
  if (auto* arrays = std::get_if<Arrays>(&list); arrays && !arrays->empty()) {
    NDArray& x = (*arrays)[below(arrays->size())];
    usual_shape_ = x.shape();
    x = array(!is_float(x.dtype()), 256);
    return true;
  }
  auto* numbers = std::get_if<std::vector<double>>(&list);
  if (!numbers || numbers->empty()) return false;
  (*numbers)[below(numbers->size())] = rarely() ? real() : static_cast<double>(integer());
  return true;
}

NDArray ArgumentMaker::plain_array(DType dtype, const Shape& shape) {
  const NDArray x = NDArray::empty(DType::kFloat64, shape);
  for (int64_t i = 0; i < x.size(); ++i) x.data<double>()[i] = plain_value(!is_float(dtype), i);
  return copy_elements(x, dtype);
}

DType ArgumentMaker::dtype() {
  return below(2) == 0 ? DType::kFloat32 : static_cast<DType>(below(kDTypeCount));
}

int64_t ArgumentMaker::integer() {
  if (goes_huge()) return below(8) == 0 ? 33 : kExtremes[below(std::size(kExtremes))];
  return one_of({1, 0, 2, 1, 3, -1, 4, -2, 5, -3});
}

double ArgumentMaker::real() {
  if (goes_huge()) return one_of({1e-300, 1e10, 0x1p31, 0x1p63, 1e300, -1e300});
  return one_of<double>({1, 0.5, 0, 2, 3, -1, -2.5, 0.25, NAN, INFINITY, -INFINITY});
}

/// Windows and paddings mostly repeat one number.
Dims ArgumentMaker::integers() {
  const size_t count = one_of({2, 1, 0, 3, 4, 5, 6, 8});
  Dims list = Dims::filled(count, one_of({1, 0, 2}));
  const size_t odds = one_of({4, 1});
  for (int64_t& n : list) {
    if (below(odds) == odds - 1) n = integer();
  }
  return list;
}

int64_t ArgumentMaker::size() { return one_of({2, 2, 1, 1, 3, 3, 4, 0, 5, 17}); }

/// One with a huge size is usually empty too, so that it can exist.
Shape ArgumentMaker::shape() {
  Shape sizes = Dims::filled(one_of({2, 1, 0, 3, 4, 4, 5}), 1);
  for (int64_t& n : sizes) n = size();
  if (below(16) == 15) sizes.insert(below(sizes.size() + 1), 0);
  if (sizes_ == Sizes::kSmall) return sizes;
  if (sizes.contains(0) && below(2) == 1) {
    sizes[below(sizes.size())] = kExtremes[below(std::size(kExtremes))];
  }
  return below(64) == 63 ? sizes + Dims::filled(kMaxAxes - sizes.size(), 1) : sizes;
}

/// The usual shape, a part of it, one that differs in an axis, or any.
Shape ArgumentMaker::related_shape() {
  if (below(2) == 0) return usual_shape_;
  if (usual_shape_.empty() || below(2) == 0) return shape();
  const size_t axis = below(usual_shape_.size());
  Shape sizes = usual_shape_;
  sizes[axis] = size();
  return one_of(
      {sizes, sizes, Shape{usual_shape_[axis]}, usual_shape_.first(axis), usual_shape_.from(axis)});
}

NDArray ArgumentMaker::array(bool whole, int64_t small_size) {
  Shape sizes = related_shape();
  while (sizes_ == Sizes::kSmall && element_count(sizes) > small_size) {
    *std::ranges::max_element(sizes) /= 2;
  }
  NDArray x = plain_array(whole ? DType::kInt64 : DType::kFloat64, sizes);
  const auto chosen = static_cast<int64_t>(below(2) * below(9));
  for (int64_t i = 0; i < std::min(chosen, x.size()); ++i) {
    if (whole) x.data<int64_t>()[i] = integer();
    if (!whole) x.data<double>()[i] = real();
  }
  const DType usual = whole ? one_of({DType::kInt64, DType::kInt32}) : usual_dtype_;
  x = copy_elements(x, rarely() ? dtype() : usual);
  if (x.ndim() == 0 || x.size() == 0 || below(2) == 0) return x;
  Dims strides = x.strides();
  const size_t axis = below(x.ndim());
  strides[axis] *= -static_cast<int64_t>(below(2));
  return x.view(sizes, strides, -strides[axis] * (sizes[axis] - 1));
}

std::string ArgumentMaker::letters(std::string_view alphabet) {
  std::string result(below(12), ' ');
  for (char& letter : result) letter = alphabet[below(alphabet.size())];
  return result;
}

Value ArgumentMaker::value_for(const Parameter& parameter) {
  const bool may_omit = parameter.optional || !parameter.default_text.empty();
  if (may_omit && below(2) == 0) return {};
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
      // An op may take their outer product.
      for (NDArray& x : list) x = array(below(4) == 3, 16);
      return list;
    }
    case ParameterType::kInt:
    case ParameterType::kSize:
      return integer();
    case ParameterType::kInts:
      return integers();
    case ParameterType::kShape:
      return rarely() ? integers() : related_shape();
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
      if (parameter.name == "dArgs" || parameter.name == "outputTypes") return text(dtype());
      if (rarely()) return letters("ijk,.->");
      return std::string(one_of({"ij,jk->ik", "...i,...i", "ii", "i,j,k", "fro", ""}));
    case ParameterType::kSlices:
      if (rarely()) return letters("01-:,.");
      if (rarely()) return std::string(one_of({"::-1", "0", "..., 1:", "None"}));
      return text(one_of({"", "..., ", "None, ", "0, "}), integer(), ":", integer(), ":",
                  integer());
    case ParameterType::kStream:
      return below(2) == 0 ? RandomStream::fast(1) : RandomStream::tensorflow(1, 2);
  }
  return {};
}

void for_each_array(Call& call, FunctionRef<void(NDArray&)> visit) {
  for (Value& value : call) {
    if (auto* x = std::get_if<NDArray>(&value)) visit(*x);
    if (auto* list = std::get_if<Arrays>(&value)) std::ranges::for_each(*list, visit);
  }
}

std::string describe_call(const RegisteredOp& op, const Call& call) {
  std::string description = op.name();
  for (size_t i = 0; i < call.size(); ++i) {
    if (!is_given(call[i])) continue;
    description += text("; ", op.schema().parameters[i].name, " = ", describe_value(call[i]));
  }
  return description;
}

}  // namespace nd
