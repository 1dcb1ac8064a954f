#include "ops/nd4j/op_call.h"

#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "core/error.h"
#include "ops/nd4j/table.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "primitives/shape/join.h"

namespace nd::nd4j {
namespace {

constexpr const char* kListNames[] = {"inputs", "iArgs", "tArgs", "bArgs", "dArgs"};

std::vector<DType> dtypes_at(const Arguments& arguments, size_t parameter) {
  std::vector<DType> dtypes;
  if (!arguments.has(parameter)) return dtypes;
  for (std::string_view name : split_outside_brackets(arguments.string(parameter), ' ')) {
    const std::optional<DType> dtype = dtype_named(name);
    if (!dtype) fail(ErrorCode::kDType, "expected a dtype, got '", name, "'");
    dtypes.push_back(*dtype);
  }
  return dtypes;
}

}  // namespace

OpCall::OpCall(const Arguments& arguments, Needs needs)
    : arguments_(arguments),
      needs_(needs),
      inputs_(arguments.arrays(kInputs)),
      d_args_(dtypes_at(arguments, kDArgs)),
      stated_(dtypes_at(arguments, kStatedDTypesParameter)) {
  if (arguments.has(kIArgs)) i_args_ = arguments.integers(kIArgs);
  if (arguments.has(kTArgs)) t_args_ = arguments.reals(kTArgs);
  if (arguments.has(kBArgs)) b_args_ = arguments.integers(kBArgs);
  gives_ = {has(0) && inputs_[0] ? inputs_[0].dtype() : DType::kFloat32};
}

size_t OpCall::length(List list) const {
  const size_t lengths[] = {inputs_.size(), i_args_.size(), t_args_.size(), b_args_.size(),
                            d_args_.size()};
  return lengths[list];
}

bool OpCall::read(List list, size_t index) {
  read_[list] = std::max(read_[list], index + 1);
  return index < length(list);
}

void OpCall::require(List list, size_t index) {
  if (read(list, index)) return;
  fail(ErrorCode::kArgument, "expected more ", kListNames[list], ", got ", length(list));
}

void OpCall::check_all_read() const {
  for (const List list : {kInputs, kIArgs, kTArgs, kBArgs, kDArgs}) {
    if (length(list) <= read_[list]) continue;
    fail(ErrorCode::kArgument, "expected at most ", read_[list], " ", kListNames[list], ", got ",
         length(list));
  }
}

const NDArray& OpCall::operator[](size_t input) {
  require(kInputs, input);
  const NDArray& x = inputs_[input];
  if (needs_ == Needs::kImpossible || !x.has_rank() ||
      (needs_ == Needs::kSizes && x.shape().contains(kUnknown))) {
    throw ShapeNotKnown{};
  }
  return x;
}

NDArray OpCall::optional(size_t input) { return read(kInputs, input) ? (*this)[input] : NDArray(); }

Arrays OpCall::inputs(size_t first) {
  Arrays list;
  do {
    list.push_back((*this)[first]);
  } while (has(++first));
  return list;
}

DType OpCall::dtype_of(size_t input) {
  require(kInputs, input);
  // An input that follows an unsupported node has no type.
  return inputs_[input] ? inputs_[input].dtype() : DType::kFloat32;
}

Dims OpCall::integers_in(size_t input) {
  const NDArray& x = (*this)[input];
  if (x.size() == 0) return {};
  if (!is_float(x.dtype())) return known_integers(x);
  Dims integers;
  for (const double number : known_reals(x)) {
    if (number != std::trunc(number) || std::fabs(number) >= 0x1p63) {
      fail(ErrorCode::kArgument, "expected whole numbers in input ", input, ", got ", number);
    }
    integers.push_back(static_cast<int64_t>(number));
  }
  return integers;
}

int64_t OpCall::integer_in(size_t input) {
  const Dims integers = integers_in(input);
  if (integers.size() == 1) return integers[0];
  fail(ErrorCode::kShape, "expected one number for input ", input, ", got ", integers.size());
}

Dims OpCall::shape_in(size_t input) {
  const NDArray& x = (*this)[input];
  if (x.has_data() || x.size() == kUnknown || x.size() > int64_t{kMaxAxes}) {
    return integers_in(input);
  }
  return Dims::filled(x.size(), kUnknown);
}

int64_t OpCall::size_in(size_t input) {
  return (*this)[input].has_data() ? integer_in(input) : kUnknown;
}

bool OpCall::is_scalar(size_t input) const {
  return has(input) && inputs_[input] && inputs_[input].has_rank() && inputs_[input].ndim() == 0;
}

int64_t OpCall::i(size_t index) {
  require(kIArgs, index);
  return i_args_[index];
}

int64_t OpCall::i(size_t index, int64_t fallback) {
  return read(kIArgs, index) ? i_args_[index] : fallback;
}

Dims OpCall::ints(size_t first, std::optional<size_t> count) {
  Dims integers;
  for (size_t k = first; count ? k - first < *count : k < i_count(); ++k) integers.push_back(i(k));
  return integers;
}

Dims OpCall::ints_or_input(size_t first, size_t input) {
  const Dims listed = ints(first);
  return has(input) ? integers_in(input) : listed;
}

Dims OpCall::shape_or_input(size_t first, size_t input) {
  const Dims listed = ints(first);
  return has(input) ? shape_in(input) : listed;
}

double OpCall::t(size_t index) {
  require(kTArgs, index);
  return t_args_[index];
}

double OpCall::t(size_t index, double fallback) {
  return read(kTArgs, index) ? t_args_[index] : fallback;
}

bool OpCall::b(size_t index, bool fallback) {
  return read(kBArgs, index) ? b_args_[index] != 0 : fallback;
}

std::optional<DType> OpCall::d() {
  return read(kDArgs, 0) ? std::optional(d_args_[0]) : std::nullopt;
}

DType OpCall::result_dtype(DType fallback) {
  if (arguments_.has(kDTypeParameter)) fallback = arguments_.dtype(kDTypeParameter);
  gives_ = {d().value_or(stated_.empty() ? fallback : stated_[0])};
  return gives_[0];
}

RandomStream& OpCall::stream() const { return arguments_.stream(kStreamParameter); }

Ref<RandomStream> OpCall::seeded_stream() {
  Ref<RandomStream> seeded = stream_of_seeds(ints());
  return seeded && !arguments_.has(kStreamParameter) ? seeded : Ref<RandomStream>::share(&stream());
}

Ref<RandomStream> stream_of_seeds(const Dims& seeds) {
  if (seeds.size() > 2) fail(ErrorCode::kArgument, "expected at most two seeds, got ", seeds);
  if (seeds.empty()) return {};
  return RandomStream::tensorflow(seeds[0], seeds.size() > 1 ? seeds[1] : 0);
}

void OpCall::gives(int64_t count, DType dtype) {
  if (count < 0) fail(ErrorCode::kArgument, "expected a count of results, got ", count);
  gives_.assign(checked_pieces(count), dtype);
}

int64_t OpCall::result_count(int64_t fallback) const {
  return stated_.empty() ? known_size(fallback) : std::ssize(stated_);
}

Arrays OpCall::results_without_rank() const {
  Arrays results;
  for (size_t k = 0; k < std::max(gives_.size(), stated_.size()); ++k) {
    results.push_back(NDArray::without_rank(k < stated_.size() ? stated_[k] : gives_[k]));
  }
  if (!results.empty()) return results;
  fail(ErrorCode::kShape, "cannot tell how many results there are while sizes are unknown");
}

DType dtype_coded(int64_t code) {
  // In the order of DType.
  constexpr int8_t kCodes[] = {1, 7, 8, 9, 10, 11, 12, 13, 14, 3, 17, 5, 6};
  const int8_t* found = std::ranges::find(kCodes, code);
  if (found != std::end(kCodes)) return dtype_numbered(found - kCodes);
  fail(ErrorCode::kUnsupported, "ND4J's dtype number ", code, " is not supported");
}

}  // namespace nd::nd4j
