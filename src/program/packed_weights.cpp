#include "program/packed_weights.h"

#include "array/context.h"
#include "array/elements.h"
#include "kernels/linalg/strips.h"
#include "kernels/narrow/bytes.h"
#include "kernels/narrow/halves.h"

namespace nd {
namespace {

constexpr size_t kMaxViews = 16;
constexpr int64_t kRowMajor = -1;
constexpr int64_t kStrips = -2;

void toggle_strips(DType dtype, size_t k, size_t n, void* b, bool& is_packed) {
  if (dtype == DType::kFloat32)
    return kernels::toggle_strips(k, n, static_cast<float*>(b), is_packed);
  kernels::toggle_byte_strips(k, n, dtype == DType::kInt8, static_cast<uint8_t*>(b), is_packed);
}

/// Null if none can be kept.
const void* copy_in_strips(const NDArray& matrix) {
  const NDArray copy = packed_weights(matrix, kStrips, matrix.size(), [&](const NDArray& out) {
    write_elements(matrix, out.view(matrix.shape(), contiguous_strides(matrix.shape())));
    bool is_packed = false;
    toggle_strips(matrix.dtype(), matrix.dim(-2), matrix.dim(-1), out.data(), is_packed);
  });
  return copy ? copy.data() : nullptr;
}

struct PackedViews : Buffer::Attachment, GraphCache {
  PackedViews() : Attachment(Role::kWeights) {}

  struct Entry {
    Dims key;
    NDArray elements;
  };

  std::vector<Entry> entries;
  uint32_t version = 0;
  uint64_t viewed_bytes = 0;
  bool is_constant = false;
  /// The version whose float16 have been checked.
  std::optional<uint32_t> checked_version;
  bool is_finite = false;
  bool is_read_both_ways = false;
  /// Of the matrix that the buffer holds in strips, while it is encoded.
  size_t depth = 0;
  size_t columns = 0;
  DType dtype{};
  std::unique_ptr<WeightSource> source;

  using GraphCache::claim;

  void drop() override {
    entries = std::vector<Entry>();
    viewed_bytes = 0;
    release();
  }

  void decode(Buffer& buffer) override {
    if (!source) {
      is_read_both_ways |= buffer.is_being_read();
      return toggle_strips(buffer);
    }
    const Evaluation evaluation;
    const NDArray elements = source->widened();
    buffer.take_bytes(*elements.buffer());
    buffer.is_encoded = false;
  }

  void toggle_strips(Buffer& buffer) const {
    nd::toggle_strips(dtype, depth, columns, buffer.encoded_data(), buffer.is_encoded);
  }
};

PackedViews* packed_views_of(const NDArray& x) {
  return static_cast<PackedViews*>(x.buffer()->attachment(Buffer::Attachment::Role::kWeights));
}

}  // namespace

bool GraphCache::claim(uint64_t bytes) {
  if (Buffer::live_bytes() + total_ + bytes > max_memory / 2) return false;
  total_ += bytes;
  bytes_ += bytes;
  list();
  return true;
}

void mark_as_weights(const NDArray& x) {
  if (!are_weights(x)) {
    x.buffer()->attach(std::make_unique<PackedViews>());
  }
}

bool are_weights(const NDArray& x) { return packed_views_of(x) != nullptr; }

bool can_keep_packed(const NDArray& x) {
  const PackedViews* const kept = packed_views_of(x);
  return Cache::are_in_use() && kept && (kept->is_constant || !reads_weights_in_place);
}

NDArray packed_weights(const NDArray& view, int64_t form, int64_t size,
                       FunctionRef<void(const NDArray& out)> arrange) {
  PackedViews* const kept = packed_views_of(view);
  if (!can_keep_packed(view) || (reads_weights_in_place && view.ndim() <= 2)) return {};
  if (kept->version != view.buffer()->version()) {
    kept->version = view.buffer()->version();
    kept->drop();
  }
  const Dims key =
      Dims{form, static_cast<int64_t>(view.header().offset)} + view.shape() + view.strides();
  for (const PackedViews::Entry& entry : kept->entries) {
    if (entry.key == key) return entry.elements;
  }
  const uint64_t viewed_bytes = kept->viewed_bytes + view.size() * size_of(view.dtype());
  if (kept->entries.size() == kMaxViews || viewed_bytes > uint64_t{2} * view.buffer()->size())
    return {};
  if (!kept->claim(size * size_of(view.dtype()))) return {};
  NDArray elements = NDArray::empty(view.dtype(), {size});
  arrange(elements);
  elements.buffer()->stop_counting();
  kept->entries.push_back({key, elements});
  kept->viewed_bytes = viewed_bytes;
  return elements;
}

void mark_as_constant(const NDArray& x, bool is_constant) {
  mark_as_weights(x);
  packed_views_of(x)->is_constant = is_constant;
}

const void* weights_in_strips(const NDArray& matrix) {
  PackedViews* const kept = packed_views_of(matrix);
  if (!kept || !Cache::are_in_use()) return nullptr;
  Buffer& buffer = *matrix.buffer();
  const DType dtype = matrix.dtype();
  const auto k = static_cast<size_t>(matrix.dim(-2));
  const auto n = static_cast<size_t>(matrix.dim(-1));
  const bool are_bytes = size_of(dtype) == 1;
  // The gradient reads bytes row by row, and would unpack them in every step.
  if (are_bytes && reads_weights_in_place) return nullptr;
  if (are_bytes ? k * n < Buffer::kLargeBytes : !kernels::suits_strips(k, n)) return nullptr;
  if (!kept->is_constant || !matrix.is_contiguous() || k * n * size_of(dtype) != buffer.size())
    return are_bytes ? copy_in_strips(matrix) : nullptr;
  if (buffer.is_encoded && (kept->depth != k || kept->dtype != dtype)) kept->decode(buffer);
  if (!buffer.is_encoded) kept->is_read_both_ways |= buffer.is_being_read();
  if (kept->is_read_both_ways) return copy_in_strips(matrix);
  if (!buffer.is_encoded) {
    kept->depth = k;
    kept->columns = n;
    kept->dtype = dtype;
    kept->toggle_strips(buffer);
  }
  return buffer.encoded_data();
}

bool are_finite_halves(const NDArray& x) {
  PackedViews* const kept = packed_views_of(x);
  if (!kept) return kernels::are_finite_halves(x.data<uint16_t>(), x.size());
  Buffer& buffer = *x.buffer();
  if (kept->checked_version != buffer.version()) {
    const auto* const bits = reinterpret_cast<const uint16_t*>(buffer.data());
    kept->is_finite = kernels::are_finite_halves(bits, buffer.size() / sizeof(uint16_t));
    kept->checked_version = buffer.version();
  }
  return kept->is_finite;
}

NDArray deferred_weights(DType dtype, const Shape& shape, std::unique_ptr<WeightSource> source) {
  const uint64_t bytes = checked_element_count(shape) * size_of(dtype);
  NDArray x = NDArray::over(Buffer::placeholder(bytes, Buffer::clock), 0, dtype, shape,
                            contiguous_strides(shape));
  mark_as_weights(x);
  packed_views_of(x)->source = std::move(source);
  x.buffer()->is_placeholder = false;
  x.buffer()->is_encoded = true;
  return x;
}

const WeightSource* source_of_weights(const NDArray& x) {
  const PackedViews* const kept = x.has_data() ? packed_views_of(x) : nullptr;
  return kept && x.buffer()->version() == 0 ? kept->source.get() : nullptr;
}

NDArray row_major(const NDArray& x) {
  if (x.is_contiguous()) return x;
  const auto shaped = [&](const NDArray& y) {
    return y.view(x.shape(), contiguous_strides(x.shape()));
  };
  const NDArray kept = packed_weights(x, kRowMajor, x.size(),
                                      [&](const NDArray& out) { write_elements(x, shaped(out)); });
  return kept ? shaped(kept) : packed(x);
}

}  // namespace nd
