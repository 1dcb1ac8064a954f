#include "kernels/image/suppress.h"

#include <cmath>
#include <memory>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

template <class T>
struct Candidate {
  T score;
  uint32_t box;
  /// How many of the chosen boxes its score accounts for.
  uint32_t compared;

  bool beats(const Candidate& other) const {
    return score > other.score || (score == other.score && box < other.box);
  }
};

template <class T>
[[gnu::noinline]] void sift_down(Candidate<T>* heap, size_t size, size_t place) {
  const Candidate<T> moved = heap[place];
  for (size_t child = 2 * place + 1; child < size; place = child, child = 2 * place + 1) {
    if (child + 1 < size && heap[child + 1].beats(heap[child])) ++child;
    if (!heap[child].beats(moved)) break;
    heap[place] = heap[child];
  }
  heap[place] = moved;
}

/// The low corner and the negated high one, so that a maximum of two boxes is their intersection.
template <class T>
Vector<T, 4> ordered(const T* box) {
  const Vector<T, 4> corners = {box[0], box[1], box[2], box[3]};
  const Vector<T, 4> signs = {1, 1, -1, -1};
  const Vector<T, 4> opposite = __builtin_shufflevector(corners, corners, 2, 3, 0, 1);
  return opposite * signs < corners * signs ? opposite * signs : corners * signs;
}

template <class T>
T intersection_over_union(const T* first, const T* second) {
  const auto area = [](Vector<T, 4> box) { return (box[0] + box[2]) * (box[1] + box[3]); };
  const Vector<T, 4> a = ordered(first);
  const Vector<T, 4> b = ordered(second);
  const Vector<T, 4> both = a < b ? b : a;
  if (!(both[0] + both[2] < 0 && both[1] + both[3] < 0)) return 0;
  return area(both) / (area(a) + area(b) - area(both));
}

/// The score after the boxes that were chosen since it was last compared; -∞ if one removes it.
template <class T>
[[gnu::noinline]] T lowered_score(const Suppression& how, const T* boxes, size_t count,
                                  const Candidate<T>& candidate, const int32_t* chosen,
                                  size_t chosen_count) {
  T score = candidate.score;
  for (size_t j = chosen_count; j-- > candidate.compared;) {
    const size_t other = chosen[j];
    const T overlap = how.given_overlaps
                          ? boxes[candidate.box * count + other]
                          : intersection_over_union(boxes + 4 * candidate.box, boxes + 4 * other);
    if (how.sigma <= 0) {
      if (overlap > static_cast<T>(how.overlap_threshold)) return -INFINITY;
    } else if (overlap != 0) {
      score *=
          static_cast<T>(std::exp(double{T{-0.5} / static_cast<T>(how.sigma) * overlap * overlap}));
    }
  }
  return score;
}

}  // namespace

template <class T>
size_t suppress(const Suppression& how, const T* boxes, const T* scores, size_t count,
                int32_t* chosen, T* chosen_scores) {
  const auto heap = std::make_unique_for_overwrite<Candidate<T>[]>(count);
  const auto min_score = static_cast<T>(how.score_threshold);
  size_t size = 0;
#pragma clang loop unroll(disable)
  for (uint32_t box = 0; box < count; ++box) {
    if (scores[box] > min_score) heap[size++] = {scores[box], box, 0};
  }
  for (size_t place = size / 2; place-- > 0;) sift_down(heap.get(), size, place);

  size_t found = 0;
  while (found < how.limit && size > 0) {
    Candidate<T>& best = heap[0];
    const T score = lowered_score(how, boxes, count, best, chosen, found);
    const bool is_chosen = score == best.score;
    best.score = score;
    best.compared = found;
    if (is_chosen) {
      chosen[found] = static_cast<int32_t>(best.box);
      chosen_scores[found++] = score;
    }
    if (is_chosen || !(score > min_score)) best = heap[--size];
    sift_down(heap.get(), size, 0);
  }
  return found;
}

template size_t suppress(const Suppression&, const float*, const float*, size_t, int32_t*, float*);
template size_t suppress(const Suppression&, const double*, const double*, size_t, int32_t*,
                         double*);

}  // namespace nd::kernels
