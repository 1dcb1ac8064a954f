#include "kernels/image/suppress.h"

#include <cmath>
#include <memory>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

struct Candidate {
  float score;
  uint32_t box;
  /// How many of the chosen boxes its score accounts for.
  uint32_t compared;

  bool beats(const Candidate& other) const {
    return score > other.score || (score == other.score && box < other.box);
  }
};

[[gnu::noinline]] void sift_down(Candidate* heap, size_t size, size_t place) {
  const Candidate moved = heap[place];
  for (size_t child = 2 * place + 1; child < size; place = child, child = 2 * place + 1) {
    if (child + 1 < size && heap[child + 1].beats(heap[child])) ++child;
    if (!heap[child].beats(moved)) break;
    heap[place] = heap[child];
  }
  heap[place] = moved;
}

/// The low corner and the negated high one, so that a maximum of two boxes is their intersection.
Vector<float> ordered(const float* box) {
  const Vector<float> corners = as_vector(load(box));
  const Vector<float> signs = {1, 1, -1, -1};
  const Vector<float> opposite = __builtin_shufflevector(corners, corners, 2, 3, 0, 1);
  return as_vector(xsimd::min(as_batch<float>(corners * signs), as_batch<float>(opposite * signs)));
}

float area(Vector<float> box) { return (box[0] + box[2]) * (box[1] + box[3]); }

float intersection_over_union(Vector<float> a, Vector<float> b) {
  const Vector<float> both = as_vector(xsimd::max(as_batch<float>(a), as_batch<float>(b)));
  if (!(both[0] + both[2] < 0 && both[1] + both[3] < 0)) return 0;
  return area(both) / (area(a) + area(b) - area(both));
}

/// The score after the boxes that were chosen since it was last compared; -∞ if one removes it.
[[gnu::noinline]] float lowered_score(const Suppression& how, const float* boxes, size_t count,
                                      const Candidate& candidate, const int32_t* chosen,
                                      size_t chosen_count) {
  float score = candidate.score;
  for (size_t j = chosen_count; j-- > candidate.compared;) {
    const size_t other = chosen[j];
    const float overlap = how.given_overlaps
                              ? boxes[candidate.box * count + other]
                              : intersection_over_union(ordered(boxes + 4 * candidate.box),
                                                        ordered(boxes + 4 * other));
    if (how.sigma <= 0) {
      if (overlap > how.overlap_threshold) return -INFINITY;
    } else if (overlap != 0) {
      score *= static_cast<float>(std::exp(double{-0.5F / how.sigma * overlap * overlap}));
    }
  }
  return score;
}

}  // namespace

size_t suppress(const Suppression& how, const float* boxes, const float* scores, size_t count,
                int32_t* chosen, float* chosen_scores) {
  const auto heap = std::make_unique_for_overwrite<Candidate[]>(count);
  size_t size = 0;
#pragma clang loop unroll(disable)
  for (uint32_t box = 0; box < count; ++box) {
    if (scores[box] > how.score_threshold) heap[size++] = {scores[box], box, 0};
  }
  for (size_t place = size / 2; place-- > 0;) sift_down(heap.get(), size, place);

  size_t found = 0;
  while (found < how.limit && size > 0) {
    Candidate& best = heap[0];
    const float score = lowered_score(how, boxes, count, best, chosen, found);
    const bool is_chosen = score == best.score;
    best.score = score;
    best.compared = found;
    if (is_chosen) {
      chosen[found] = static_cast<int32_t>(best.box);
      chosen_scores[found++] = score;
    }
    if (is_chosen || !(score > how.score_threshold)) best = heap[--size];
    sift_down(heap.get(), size, 0);
  }
  return found;
}

}  // namespace nd::kernels
