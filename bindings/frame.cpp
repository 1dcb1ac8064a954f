#include "frame.h"

#include <emscripten/bind.h>

#include <cmath>

#include "boundary.h"
#include "core/error.h"

namespace nd::bindings {
namespace {

/// bindings/generator/enums.js reads this.
enum class Tag : uint8_t {
  kAbsent,
  kArray,
  kNumber,
  kInt64,
  kUInt64,
  kBool,
  kDType,
  kNumbers,
  kText,
  kArrays,
  kGenerator,
  kSeeds,
  kType,
  kEdges,
  kIntegers,
  kComplex,
};

/// JavaScript knows this size too.
constexpr size_t kUsualWords = 1024;

double usual_frame[kUsualWords];
/// Stands in for it until a call next fits that.
std::vector<double> large_frame;

// Read by JavaScript on every call, since the frame moves.
struct {
  double* data = usual_frame;
  size_t capacity = kUsualWords;
} frame;

/// The words in it are lost.
void resize_frame(size_t words) {
  frame = {};
  large_frame = std::vector<double>();
  if (words <= kUsualWords) return;
  large_frame.resize(words);
  frame = {large_frame.data(), words};
}

uintptr_t frame_location_address() { return reinterpret_cast<uintptr_t>(&frame); }

}  // namespace

void release_large_frame() {
  if (frame.capacity != kUsualWords) resize_frame(0);
}

FrameReader::FrameReader() : next_(frame.data) {}

uint64_t FrameReader::long_word() {
  const uint64_t high = word();
  return (high << 32) | word();
}

Shape FrameReader::shape() {
  Shape shape;
  for (uint32_t left = word(); left > 0; --left) {
    const double size = number();
    shape.push_back(std::isnan(size) ? kUnknown : static_cast<int64_t>(size));
  }
  return shape;
}

Value FrameReader::value() {
  switch (static_cast<Tag>(word())) {
    case Tag::kAbsent:
      return {};
    case Tag::kArray:
      return borrow(word());
    case Tag::kNumber:
      return number();
    case Tag::kInt64:
      return static_cast<int64_t>(long_word());
    case Tag::kUInt64:
      return long_word();
    case Tag::kBool:
      return word() != 0;
    case Tag::kDType:
      return dtype_numbered(word());
    case Tag::kNumbers: {
      const uint32_t count = word();
      next_ += count;
      return std::vector<double>(next_ - count, next_);
    }
    case Tag::kText: {
      std::string text(word(), '\0');
      for (char& byte : text) byte = static_cast<char>(word());
      return text;
    }
    case Tag::kArrays: {
      Arrays arrays(word());
      for (NDArray& x : arrays) x = std::get<NDArray>(value());
      return arrays;
    }
    case Tag::kGenerator:
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address that Generator gave
      return Ref<RandomStream>::share(reinterpret_cast<RandomStream*>(word()));
    case Tag::kSeeds: {
      const uint64_t seed = long_word();
      return RandomStream::tensorflow(seed, long_word());
    }
    case Tag::kType: {
      const DType dtype = dtype_numbered(word());
      return word() != 0 ? NDArray::without_data(dtype, shape()) : NDArray::without_rank(dtype);
    }
    case Tag::kIntegers: {
      Dims integers;
      for (uint32_t left = word(); left > 0; --left) integers.push_back(long_word());
      return integers;
    }
    case Tag::kComplex: {
      NDArray z = NDArray::empty(DType::kComplex128, {});
      for (double& part : std::span(z.data<double>(), 2)) part = number();
      z.header().weak = true;
      return z;
    }
    default:
      fail(ErrorCode::kInternal, "an argument has an unknown tag");
  }
}

Arrays FrameReader::arrays() {
  Arrays list(word());
  for (NDArray& x : list) x = borrow(word());
  return list;
}

void FrameReader::values(const Schema& schema, std::vector<Value>& values) {
  for (size_t i = 0; i < schema.parameters.size(); ++i) values.push_back(value());
}

std::vector<NodeArgument> FrameReader::node_arguments(const Schema& schema) {
  std::vector<NodeArgument> arguments(schema.parameters.size());
  for (NodeArgument& argument : arguments) {
    if (static_cast<Tag>(*next_) != Tag::kEdges) {
      argument.literal = value();
      continue;
    }
    ++next_;
    for (uint32_t left = word(); left > 0; --left) argument.edges.push_back(edge());
  }
  return arguments;
}

void write_results(Arrays& results) {
  check_room_for_handles(results.size());
  if (results.size() >= frame.capacity) resize_frame(1 + results.size());
  frame.data[0] = static_cast<double>(results.size());
  for (size_t i = 0; i < results.size(); ++i) frame.data[1 + i] = give_away(std::move(results[i]));
}

void write_type(const NDArray& x) {
  frame.data[0] = static_cast<double>(x.dtype());
  frame.data[1] = static_cast<double>(x.ndim());
  for (size_t axis = 0; axis < x.ndim(); ++axis) {
    frame.data[2 + axis] = static_cast<double>(x.shape()[axis]);
  }
}

EMSCRIPTEN_BINDINGS(frame) {
  emscripten::function("frameLocationAddress", frame_location_address);
  emscripten::function("resizeFrame", guarded<resize_frame>);
}

}  // namespace nd::bindings
