#include "array/ndarray.h"

#include <emscripten/bind.h>

#include "array/assign.h"
#include "array/elements.h"
#include "array/provenance.h"
#include "array/tape.h"
#include "boundary.h"
#include "core/error.h"
#include "core/lasting.h"
#include "frame.h"
#include "members.h"
#include "primitives/convert.h"
#include "primitives/shape/append.h"
#include "primitives/shape/views.h"

// NOLINTNEXTLINE(*-identifier-naming): Emscripten's own
extern "C" void emscripten_notify_memory_growth(size_t memory_index);

// The Embind class NDArray. An instance and a handle are two kinds of reference to the same array.
namespace nd::bindings {
namespace {

using emscripten::val;

/// The frame holds a dtype and a shape.
NDArray* allocate() {
  FrameReader frame;
  const DType dtype = dtype_numbered(frame.word());
  return new NDArray(NDArray::empty(dtype, frame.shape()));
}

/// The handle's own elements if they are contiguous and of the dtype, otherwise a copy.
NDArray* packed_from(Handle handle, uint32_t dtype) {
  Provenance::note_read(borrow(handle));
  borrow(handle).data();  // so that elements() cannot fail
  return new NDArray(packed(borrow(handle), dtype_numbered(dtype)));
}

template <class T>
val view_as(const NDArray& x) {
  return val(emscripten::typed_memory_view(static_cast<size_t>(x.size()), x.data<T>()));
}

/// A TypedArray over the module's memory. 16-bit floats show their bits, and complex numbers their
/// parts.
val elements(const NDArray& x) {
  switch (x.dtype()) {
    case DType::kInt8:
      return view_as<int8_t>(x);
    case DType::kInt16:
      return view_as<int16_t>(x);
    case DType::kInt32:
      return view_as<int32_t>(x);
    case DType::kInt64:
      return view_as<int64_t>(x);
    case DType::kBool:
    case DType::kUInt8:
      return view_as<uint8_t>(x);
    case DType::kUInt16:
    case DType::kFloat16:
    case DType::kBFloat16:
      return view_as<uint16_t>(x);
    case DType::kUInt32:
      return view_as<uint32_t>(x);
    case DType::kUInt64:
      return view_as<uint64_t>(x);
    case DType::kFloat32:
      return view_as<float>(x);
    case DType::kFloat64:
      return view_as<double>(x);
    case DType::kComplex64:
    case DType::kComplex128:
      return elements(pairs_of(x));
  }
  trap_on_dtype();
}

/// JavaScript may have written any byte into a bool.
void normalize(const NDArray& x) {
  if (x.dtype() != DType::kBool) return;
  for (uint8_t& byte : std::span(x.data<uint8_t>(), x.size())) byte = byte != 0;
}

/// Ends writing, and gives a handle to the elements, converted to the dtype.
Handle finish(const NDArray& x, uint32_t dtype) {
  check_room_for_handles(1);
  normalize(x);
  return give_away(packed(x, dtype_numbered(dtype)));
}

/// Whether packed_from() gives its own elements, and they may be written.
bool is_lendable(Handle handle) {
  const NDArray x = borrow(handle);
  // A trace would not see the writes, so only a constant that no step has read may have them.
  const bool is_unread = x.header().references == 2 && x.buffer()->references == 1;
  if (innermost_trace() && !(is_known(x) && is_unread)) fail_to_read();
  return x.is_contiguous() && !x.is_read_only() && !x.buffer()->has_shared_bytes();
}

/// 0 unless it is a decoder's cache. Of two at one address, the shorter is the start of the longer.
uintptr_t cache_address(Handle handle) {
  const NDArray x = borrow(handle);
  const bool is_cache = x.ndim() >= 3 && is_whole_cache(x) && move_axis(x, -2, 0).is_contiguous();
  return is_cache ? reinterpret_cast<uintptr_t>(x.data()) : 0;
}

bool is_followed(Handle handle) { return Tape::any_follows(borrow(handle)); }

bool is_known_array(Handle handle) { return is_known(borrow(handle)); }

void check_writable(Handle handle) {
  if (borrow(handle).is_read_only()) fail(ErrorCode::kArgument, "a broadcast view is read-only");
  borrow(handle).buffer()->prepare_to_write();
}

void end_writing(const NDArray& x) {
  normalize(x);
  x.buffer()->mark_written();
}

/// Ends writing to what packed_from() gave.
void write_back(const NDArray& x, Handle handle) {
  const NDArray target = borrow(handle);
  normalize(x);
  if (&target.header() != &x.header()) write_elements(x, target);
  target.buffer()->mark_written();
}

bool shares_buffer_with(const NDArray& x, Handle other) {
  return x.buffer() == borrow(other).buffer();
}

uint32_t version(const NDArray& x) { return x.buffer()->version(); }

void renew_views() { emscripten_notify_memory_growth(0); }

void describe_handle(Handle handle) { write_type(borrow(handle)); }

/// The frame holds the source.
void assign_to(Handle handle) {
  static const Schema schema =
      make_lasting([] { return Schema("assign(source: array) -> target: source"); });
  const Value source = FrameReader().value();
  assign(borrow(handle), Arguments(schema, {&source, 1}).array(0));
}

NDArray* from_handle(Handle handle) { return new NDArray(borrow(handle)); }

Handle to_handle(const NDArray& x) {
  check_room_for_handles(1);
  return give_away(x);
}

/// A copy of the data with that shape and dtype, which must hold its values unless it is a float.
/// Complex numbers may come as their parts, interleaved.
NDArray converted(const NDArray& data, const Shape& shape, DType dtype) {
  if (is_complex(dtype) && data.dtype() == real_for(dtype) &&
      data.size() == 2 * element_count(shape)) {
    return numbers_of(reshape(copy_elements(data), shape + Shape{2}));
  }
  if (data.size() != element_count(shape)) {
    fail(ErrorCode::kShape, data.size(), " elements do not fill the shape ", shape);
  }
  const NDArray x = copy_elements(data, dtype);
  if (!is_inexact(dtype) && dtype != data.dtype() && to_doubles(x) != to_doubles(data)) {
    fail(ErrorCode::kDType, "expected values that ", dtype, " can hold");
  }
  return reshape(x, shape);
}

/// (data, shape?, dtype?), or (dtype, shape) for zeros.
NDArray* construct(const JsValue& arguments) {
  const bool is_zeros = arguments[0].is_text();
  arguments.require_count(1, is_zeros ? 2 : 3);
  if (is_zeros) return new NDArray(filled(arguments[1].shape(), 0, arguments[0].dtype("dtype")));
  const NDArray data = arguments[0].array("data");
  const Shape shape = arguments[1].is_given() ? arguments[1].shape() : data.shape();
  const DType dtype = arguments[2].is_given() ? arguments[2].dtype("dtype") : data.dtype();
  // Anything but an NDArray has been copied already.
  const bool is_ready =
      !arguments[0].is_array() && dtype == data.dtype() && data.size() == element_count(shape);
  return new NDArray(is_ready ? reshape(data, shape) : converted(data, shape, dtype));
}

val data_type(NDArray& x, const JsValue&) { return to_js(name_of(x.dtype())); }
val shape_of(NDArray& x, const JsValue&) { return type_to_js(x)["shape"]; }
val rank_of(NDArray& x, const JsValue&) { return val(x.ndim()); }
val length_of(NDArray& x, const JsValue&) { return val(static_cast<double>(x.size())); }
val duplicate(NDArray& x, const JsValue&) { return arrays_to_js({copy_elements(x)})[0]; }

val data_of(NDArray& x, const JsValue& arguments) {
  arguments.require_count(0, 0);
  return elements(packed(x, widen_half(x.dtype()))).call<val>("slice");
}

void assign_data(NDArray& x, const JsValue& arguments) {
  arguments.require_count(1, 1);
  assign(x, converted(arguments[0].array("data"), x.shape(), x.dtype()));
}

}  // namespace

EMSCRIPTEN_BINDINGS(ndarray) {
  const auto owned = emscripten::return_value_policy::take_ownership();
  emscripten::class_<NDArray>("NDArray")
      .constructor(&constructor<construct>, emscripten::allow_raw_pointers())
      .function("$dataType", member<data_type>)
      .function("$shape", member<shape_of>)
      .function("$rank", member<rank_of>)
      .function("$length", member<length_of>)
      .function("$data", member<data_of>)
      .function("$assign", member<assign_data>)
      .function("$dup", member<duplicate>)
      .function("toHandle", guarded<to_handle>)
      .class_function("fromHandle", guarded<from_handle>, owned)
      .class_function("allocate", guarded<allocate>, owned)
      .class_function("packedFrom", guarded<packed_from>, owned)
      .class_function("isLendable", guarded<is_lendable>)
      .class_function("cacheAddress", guarded<cache_address>)
      .class_function("isFollowed", is_followed)
      .class_function("isKnown", is_known_array)
      .class_function("checkWritable", guarded<check_writable>)
      .class_function("describe", describe_handle)
      .class_function("assign", guarded<assign_to>)
      .function("elements", elements)
      .function("finish", guarded<finish>)
      .function("writeBack", guarded<write_back>)
      .function("endWriting", end_writing)
      .function("sharesBufferWith", shares_buffer_with)
      .function("version", version);
  emscripten::function("renewViews", renew_views);
}

}  // namespace nd::bindings
