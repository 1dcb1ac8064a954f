#include "primitives/deferred/recipe.h"

#include "array/elements.h"

namespace nd {
namespace {

/// Computing recurses this deep.
constexpr int kMostDepth = 24;
/// What may stay alive beyond a few arrays of the result's size.
constexpr uint64_t kSpareBytes = 32 << 20;

uint64_t bytes_of(const NDArray& x) { return static_cast<uint64_t>(x.size()) * size_of(x.dtype()); }

struct Rearrangement : Recipe {
  explicit Rearrangement(const NDArray& x) : Recipe(Kind::kRearrangement, x.dtype(), x.shape()) {}

  void fill(Buffer& buffer) override { buffer.settle(*copy_elements(inputs[0]).buffer()); }
};

}  // namespace

Recipe* recipe_of(const NDArray& x) {
  return static_cast<Recipe*>(x.buffer()->attachment(Buffer::Attachment::Role::kRecipe));
}

NDArray defer(std::unique_ptr<Recipe> recipe, ArraySpan inputs) {
  static uint64_t count = 0;
  NDArray result = NDArray::without_data(recipe->dtype, recipe->shape);
  checked_element_count(recipe->shape);
  const auto measure = [&] {
    recipe->depth = 0;
    recipe->held_bytes = recipe->kind == Recipe::Kind::kProduct ? bytes_of(result) : 0;
    for (const NDArray& x : inputs) {
      const Recipe* pending = recipe_of(x);
      if (pending) recipe->depth = std::max(recipe->depth, pending->depth + 1);
      recipe->held_bytes += pending ? pending->held_bytes : x.buffer()->size();
    }
  };
  measure();
  if (recipe->depth > kMostDepth || recipe->held_bytes > 3 * bytes_of(result) + kSpareBytes) {
    for (const NDArray& x : inputs) x.data();
    measure();
  }
  for (const NDArray& x : inputs) recipe->inputs.push_back(x.alias());
  recipe->serial = ++count;
  result.header().buffer = Buffer::deferred(bytes_of(result), std::move(recipe));
  return result;
}

NDArray defer_rearrangement(const NDArray& x) {
  return defer(std::make_unique<Rearrangement>(x), {x});
}

NDArray seen_through(const NDArray& x) {
  const Recipe* recipe = x.has_data() ? recipe_of(x) : nullptr;
  if (!recipe || recipe->kind != Recipe::Kind::kRearrangement || x.header().offset != 0) return x;
  const NDArray& source = recipe->inputs[0];
  Dims unmatched = contiguous_strides(source.shape());
  Dims strides = x.strides();
  for (size_t axis = 0; axis < x.ndim(); ++axis) {
    if (x.dim(axis) == 1 || strides[axis] == 0) continue;
    size_t same = 0;
    while (same < source.ndim() &&
           (source.dim(same) != x.dim(axis) || unmatched[same] != strides[axis])) {
      ++same;
    }
    if (same == source.ndim()) return x;
    unmatched[same] = 0;
    strides[axis] = source.strides()[same];
  }
  return source.view(x.shape(), strides);
}

}  // namespace nd
