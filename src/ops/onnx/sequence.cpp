// Sequences, which are lists of arrays. The importer says what dtype one holds.
#include "array/elements.h"
#include "array/list.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "primitives/shape/join.h"

namespace nd::onnx {
namespace {

Arrays elements_of(const ArrayList& list) {
  Arrays elements;
  for (int64_t i = 0; i < list.size(); ++i) {
    elements.push_back(list.get(i));
    if (!elements.back()) fail(ErrorCode::kArgument, "the sequence lacks element ", i);
  }
  return elements;
}

NDArray empty_sequence(DType dtype) { return ArrayList(dtype, std::nullopt, 0).on_edge(); }

NDArray construct(const Arrays& elements) {
  ArrayList list(elements.empty() ? DType::kFloat32 : elements[0].dtype(), std::nullopt, 0);
  for (const NDArray& element : elements) list.push_back(element);
  return list.on_edge();
}

/// A negative position counts from the end. `spare` is 1 if the end itself is a place.
int64_t place_in(const ArrayList& list, int64_t position, int64_t spare = 0) {
  if (position < -list.size() || position >= list.size() + spare) {
    fail(ErrorCode::kArgument, "a sequence of ", list.size(), " has no position ", position);
  }
  return position < 0 ? position + list.size() : position;
}

NDArray insert(const NDArray& sequence, const NDArray& element, std::optional<int64_t> position) {
  ArrayList list = ArrayList::in(sequence);
  const int64_t place = place_in(list, position.value_or(list.size()), 1);
  if (list.size() == 0) list.dtype = element.dtype();
  // Appending takes no pass over the others, since loops do that in every turn.
  if (place == list.size()) {
    list.push_back(element);
    return list.on_edge();
  }
  Arrays elements = elements_of(list);
  elements.push_back(element);
  for (int64_t i = list.size(); i > place; --i) std::swap(elements[i], elements[i - 1]);
  return construct(elements);
}

NDArray erase(const NDArray& sequence, int64_t position) {
  ArrayList list = ArrayList::in(sequence);
  const int64_t place = place_in(list, position);
  if (place + 1 < list.size()) {
    const Arrays elements = elements_of(list);
    for (int64_t i = place + 1; i < list.size(); ++i) list.set(i - 1, elements[i]);
  }
  list.resize(list.size() - 1);
  return list.on_edge();
}

NDArray element_at(const NDArray& sequence, int64_t position, DType /*dtype*/) {
  const ArrayList& list = ArrayList::in(sequence);
  NDArray element = list.get(place_in(list, position));
  if (!element) fail(ErrorCode::kArgument, "the sequence lacks element ", position);
  return element;
}

/// SequenceMap passes several, which must agree.
NDArray length(const Arrays& sequences) {
  int64_t size = kUnknown;
  for (const NDArray& sequence : sequences) {
    const int64_t own = ArrayList::in(sequence).size();
    if (!sizes_agree(size, own)) {
      fail(ErrorCode::kShape, "expected sequences of one length, got ", size, " and ", own);
    }
    size = own;
  }
  if (sequences.empty()) fail(ErrorCode::kArgument, "expected a sequence");
  return scalar(static_cast<double>(size), DType::kInt64);
}

NDArray join(const NDArray& sequence, int64_t axis, bool new_axis, DType /*dtype*/) {
  const Arrays elements = elements_of(ArrayList::in(sequence));
  if (elements.empty()) fail(ErrorCode::kShape, "an empty sequence cannot be joined");
  return new_axis ? stack(elements, axis) : concat(elements, axis);
}

/// A scalar is the size of every piece but the last.
NDArray split(const NDArray& x, const NDArray& sizes, int64_t axis, bool keepdims) {
  if (!sizes && !keepdims) return construct(unstack(x, axis));
  const size_t along = normalize_axis(axis, x.ndim());
  const int64_t total = x.shape()[along];
  Dims pieces = sizes ? known_integers(sizes) : Dims{1};
  if (!sizes || sizes.ndim() == 0) {
    const int64_t size = pieces[0];
    if (size <= 0) fail(ErrorCode::kArgument, "expected split to be positive, got ", size);
    pieces = Dims::filled(checked_pieces(total / size), size);
    if (total % size != 0) pieces.push_back(total % size);
  }
  int64_t covered = 0;
  for (int64_t size : pieces) {
    require_count("split", size);
    covered = add_sizes(covered, size);
  }
  if (covered != total) {
    fail(ErrorCode::kShape, "expected split to add up to ", total, ", got ", covered);
  }
  return construct(split_into(x, along, pieces));
}

// An optional is a list too. It is empty, or holds the value's arrays and then one more, by which
// an empty sequence differs from none.

NDArray wrap(const NDArray& value) {
  ArrayList list = ArrayList::in(value.is_list() ? value : construct({value}));
  list.push_back(scalar(0, list.dtype));
  return list.on_edge();
}

NDArray has_value(const NDArray& optional) {
  return scalar(ArrayList::in(optional).size() > 0, DType::kBool);
}

/// The value's arrays, as a sequence.
NDArray unwrap(const NDArray& optional) {
  if (ArrayList::in(optional).size() == 0) fail(ErrorCode::kArgument, "the optional is empty");
  return erase(optional, -1);
}

/// Inference must not make a list, which only a run can hold.
constexpr uint16_t kFlags = kAnyRank | kVaries;

constexpr Op kOps[] = {
    {"onnx.SequenceEmpty(*, dtype: dtype = float32) -> sequence: float32", "",
     bind_with_infer<empty_sequence, list_type>, kFlags},
    {"onnx.SequenceConstruct(inputs: arrays) -> sequence: float32", "",
     bind_with_infer<construct, list_type>, kFlags},
    {"onnx.SequenceInsert(list sequence: array, tensor: array, position: size?) "
     "-> sequence: float32",
     "", bind_with_infer<insert, list_type>, kFlags},
    {"onnx.SequenceErase(list sequence: array, position: size = -1) -> sequence: float32", "",
     bind_with_infer<erase, list_type>, kFlags},
    {"onnx.SequenceAt(list sequence: array, position: size, *, element_dtype: dtype) "
     "-> tensor: element_dtype",
     "", bind_with_infer<element_at, unknown_rank>, kFlags},
    {"onnx.SequenceLength(list sequences: arrays) -> length: int64", "",
     bind_with_infer<length, scalar_type<DType::kInt64>>, kFlags},
    {"onnx.ConcatFromSequence(list sequence: array, *, axis: int, new_axis: bool = false, "
     "element_dtype: dtype) -> result: element_dtype",
     "", bind_with_infer<join, unknown_rank>, kFlags},
    {"onnx.SplitToSequence(input: array, split: indices?, *, axis: int = 0, "
     "keepdims: bool = true) -> sequence: float32",
     "", bind_with_infer<split, list_type>, kFlags},
    {"onnx._Wrap(list value: array) -> optional: float32", "", bind_with_infer<wrap, list_type>,
     kFlags},
    {"onnx._HasValue(list optional: array) -> output: bool", "",
     bind_with_infer<has_value, scalar_type<DType::kBool>>, kFlags},
    {"onnx._Unwrap(list optional: array) -> sequence: float32", "",
     bind_with_infer<unwrap, list_type>, kFlags},
};

}  // namespace

std::span<const Op> sequence_ops() { return kOps; }

}  // namespace nd::onnx
