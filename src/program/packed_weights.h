#pragma once

#include "array/ndarray.h"
#include "core/cache.h"
#include "core/function_ref.h"

// Weights in the order that their kernel reads them, kept from one run of a graph to the next.
namespace nd {

/// What a graph keeps between runs, which memory().bytes leaves out.
class GraphCache : public Cache {
 public:
  /// Such things may take the heap's use to half of this.
  static inline uint64_t max_memory = uint64_t{1} << 32;

  ~GraphCache() override { release(); }

 protected:
  /// False if the budget has no room.
  bool claim(uint64_t bytes);
  void release() { total_ -= std::exchange(bytes_, 0); }

 private:
  static inline uint64_t total_ = 0;
  uint64_t bytes_ = 0;
};

/// True while a graph takes gradients, which reads each matrix both ways and changes some of them.
/// Only constants are then packed, and a matrix only within its own memory.
inline bool reads_weights_in_place = false;

/// Says that an array will be read by many runs.
void mark_as_weights(const NDArray& x);
bool are_weights(const NDArray& x);
/// Whether they are, and the caches are in use.
bool can_keep_packed(const NDArray& x);

/// What `arrange` wrote into an array of `size` elements for this view and `form`, unless the
/// weights have been written since. Null if the view is not of weights, there is no room to keep
/// more, or the caches are not in use.
NDArray packed_weights(const NDArray& view, int64_t form, int64_t size,
                       FunctionRef<void(const NDArray& out)> arrange);

/// Says whether such weights are a constant, which may be packed within its own memory.
void mark_as_constant(const NDArray& x, bool is_constant);

/// A large matrix of float32 or bytes as multiply_strips() or multiply_bytes() takes it, if the
/// caches are in use. A whole constant is packed where it lies, until something else reads it. If
/// one run reads it both ways, it gets a packed copy, as other weights of bytes do. Otherwise null.
const void* weights_in_strips(const NDArray& matrix);

/// Whether x is finite, for float16 that is contiguous or weights. Those are judged by their whole
/// buffer, and only once.
bool are_finite_halves(const NDArray& x);

/// What weights are computed from.
struct WeightSource {
  virtual ~WeightSource() = default;
  /// A new contiguous array.
  virtual NDArray widened() const = 0;
};

/// Weights of Buffer::kLargeBytes or more, which take no memory until their elements are read.
NDArray deferred_weights(DType dtype, const Shape& shape, std::unique_ptr<WeightSource> source);
/// Null unless x is a view of such weights.
const WeightSource* source_of_weights(const NDArray& x);

/// x itself if it is contiguous, and otherwise a copy that is, which is kept if x is weights.
NDArray row_major(const NDArray& x);

}  // namespace nd
