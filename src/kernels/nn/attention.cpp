#include "kernels/nn/attention.h"

#include <algorithm>

#include "kernels/copy.h"
#include "kernels/linalg/gemm_tile.h"
#include "kernels/linalg/pack.h"
#include "kernels/math/exp.h"
#include "kernels/parallel.h"
#include "kernels/transpose.h"

namespace nd::kernels {
namespace {

using Floats = Batch<float>;
using Matrix = StridedMatrix<float>;

constexpr size_t kStrip = kTileColumns<float>;
constexpr float kLowest = std::numeric_limits<float>::lowest();

enum Input : uint8_t { kQueries, kKeys, kValues, kOperands };

void fill_with(float value, float* target, size_t count) { fill(target, &value, 4, count); }

/// Raises each peak to the greatest of its column. NaN is passed over.
[[gnu::noinline]] void raise_peaks(const float* scores, size_t rows, size_t width, float* peaks) {
  for (size_t j = 0; j < width; j += kStrip) {
    Floats left = load(peaks + j);
    Floats right = load(peaks + j + 4);
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < rows; ++i) {
      left = math::at_least(left, load(scores + i * width + j));
      right = math::at_least(right, load(scores + i * width + j + 4));
    }
    store(peaks + j, left);
    store(peaks + j + 4, right);
  }
}

/// Turns scores into exp(score - peak), and adds each column to its total. The least become 0,
/// since their products would be subnormal, which some processors compute very slowly.
[[gnu::noinline]] void exponentiate(float* scores, size_t rows, size_t width, const float* peaks,
                                    float* totals) {
  const Floats limit(-69.5F);
  for (size_t j = 0; j < width; j += 4) {
    const Floats peak = load(peaks + j);
    Floats total(0);
#pragma clang loop unroll(disable)
    for (float* at = scores + j; at < scores + rows * width; at += width) {
      const Floats x = load(at) - peak;
      const Floats power =
          math::only_where(~(x < limit), math::exp_in_range(math::at_least(x, limit)));
      store(at, power);
      total += power;
    }
    store(totals + j, load(totals + j) + total);
  }
}

[[gnu::noinline]] void scale_columns(float* x, size_t rows, size_t width, const float* factors) {
  for (size_t j = 0; j < width; j += kStrip) {
    const Floats left = load(factors + j);
    const Floats right = load(factors + j + 4);
#pragma clang loop unroll(disable)
    for (float* at = x + j; at < x + rows * width; at += width) {
      store(at, load(at) * left);
      store(at + 4, load(at + 4) * right);
    }
  }
}

/// A packed strip of A times B, into four rows of C. The rows of both are `width` long.
[[gnu::noinline]] void multiply_strip(GemmMode mode, const float* a, size_t depth, const float* b,
                                      size_t width, float* c) {
  const float* const a_end = a + depth * kTileRows;
  for (size_t j = 0; j < width; j += kStrip) {
    Tile<float> tile(GemmMode::kAssign, nullptr, 0);
    const float* row = b + j;
#pragma clang loop unroll(disable)
    for (const float* values = a; values != a_end; values += kTileRows, row += width) {
      tile.add_product(values, row);
    }
    tile.write(mode, nullptr, c + j, width);
  }
}

/// Keys or values that lie `gap` apart in their cache, and the rows that read them together.
struct Cached {
  const float* first;
  ptrdiff_t stride;
  size_t length;  // of each, and of each row of `rows`
  float* rows;    // queries, or weighted sums of values
  float* scores;  // of the first row and key
  size_t score_stride;
  size_t gap;
};

/// The products of kRows queries with kCount keys, 8 or 1.
template <size_t kRows, size_t kCount>
[[gnu::noinline]] void dot_keys(const Cached& cached) {
  constexpr size_t kAtOnce = kRows == 1 ? kCount : 4;
  auto [keys, stride, depth, queries, scores, score_stride, gap] = cached;
#pragma clang loop unroll(disable)
  for (size_t left = kCount; left > 0; left -= kAtOnce) {
    Floats sums[kRows][kAtOnce] = {};
#pragma clang loop unroll(disable)
    for (size_t p = 0; p < depth; p += 4) {
      for (ptrdiff_t j = 0; j < std::ssize(sums[0]); ++j) {
        const Floats key = load(keys + j * stride + p);
        for (size_t i = 0; i < kRows; ++i)
          sums[i][j] = multiply_add(key, load(queries + i * depth + p), sums[i][j]);
      }
    }
    if constexpr (kCount == 1) *scores = xsimd::reduce_add(sums[0][0]);
    for (size_t i = 0; i < kRows; ++i) {
      for (size_t j = 0; j + 4 <= kAtOnce; j += 4) {
        const Vector<float> four = as_vector(xsimd::haddp(sums[i] + j));
        for (size_t v = 0; v < 4; ++v) scores[i * score_stride + (j + v) * gap] = four[v];
      }
    }
    keys += std::ssize(sums[0]) * stride;
    scores += kAtOnce * gap;
  }
}

template <size_t kRows, size_t kCount>
[[gnu::noinline]] void add_values(const Cached& cached) {
  constexpr size_t kAtOnce = kRows == 1 ? kCount : 4;
  auto [values, stride, features, y, weights, weight_stride, gap] = cached;
#pragma clang loop unroll(disable)
  for (size_t left = kCount; left > 0; left -= kAtOnce) {
    Floats factors[kRows][kAtOnce];
    for (size_t i = 0; i < kRows; ++i) {
      for (size_t j = 0; j < kAtOnce; ++j)
        factors[i][j] = Floats(weights[i * weight_stride + j * gap]);
    }
#pragma clang loop unroll(disable)
    for (size_t p = 0; p < features; p += 4) {
      Floats sums[kRows];
      for (ptrdiff_t j = 0; j < std::ssize(factors[0]); ++j) {
        const Floats value = load(values + j * stride + p);
        for (size_t i = 0; i < kRows; ++i)
          sums[i] = j == 0 ? value * factors[i][0] : multiply_add(value, factors[i][j], sums[i]);
      }
      for (size_t i = 0; i < kRows; ++i)
        store(y + i * features + p, load(y + i * features + p) + sums[i]);
    }
    values += std::ssize(factors[0]) * stride;
    weights += kAtOnce * gap;
  }
}

/// The first serves one row and one key; the others serve so many rows, and eight keys.
using CacheKernels = std::array<void (*)(const Cached&), 4>;
constexpr CacheKernels kDotKeys{dot_keys<1, 1>, dot_keys<1, 8>, dot_keys<2, 8>, dot_keys<3, 8>};
constexpr CacheKernels kAddValues{add_values<1, 1>, add_values<1, 8>, add_values<2, 8>,
                                  add_values<3, 8>};

class Attender : AttentionSizes {
 public:
  Attender(const AttentionRule& rule, const AttentionSizes& sizes,
           std::span<const HeadMatrices> inputs, float* y)
      : AttentionSizes(sizes),
        rule_(rule),
        inputs_(inputs),
        operand_count_(inputs.size() - kOperands - rule.has_sink),
        y_(y) {}

  void run() const {
    const double cycles = static_cast<double>(keys) * static_cast<double>(depth + features) / 6;
    if (const size_t group = heads_at_once()) {
      return split(heads, 1, 2 * cycles * queries, [&](size_t first, size_t count) {
        for (size_t head = first, end = first + count; head < end; head += group)
          attend_rows(head, std::min(group, end - head));
      });
    }
    const size_t blocks = (queries + kBlockQueries - 1) / kBlockQueries;
    share_in_order(heads * blocks, cycles * std::min(queries, kBlockQueries), [&](size_t job) {
      const size_t first = job % blocks * kBlockQueries;
      attend_block(job / blocks, first, std::min(kBlockQueries, queries - first));
    });
  }

 private:
  static constexpr size_t kBlockQueries = 128;
  static constexpr size_t kBlockKeys = 64;
  static constexpr size_t kFewQueries = 4;

  struct Space {
    float* take(size_t count) { return std::exchange(next, next + count); }
    float* next;
  };

  const std::byte* at(size_t input, size_t head, size_t row, size_t column) const {
    const auto& [data, width, row_stride, column_stride, offsets] = inputs_[input];
    const ptrdiff_t place = static_cast<ptrdiff_t>(offsets[head]) +
                            static_cast<ptrdiff_t>(row) * row_stride +
                            static_cast<ptrdiff_t>(column) * column_stride;
    return data + place * static_cast<ptrdiff_t>(width);
  }
  Matrix matrix(size_t input, size_t head, size_t row = 0) const {
    return {reinterpret_cast<const float*>(at(input, head, row, 0)), inputs_[input].row_stride,
            inputs_[input].column_stride};
  }
  float sink(size_t head, size_t query) const {
    return rule_.has_sink ? *matrix(inputs_.size() - 1, head, query).data : -INFINITY;
  }

  size_t key_at(int64_t place) const { return std::clamp<int64_t>(place, 0, keys); }
  size_t end_key(size_t query) const { return key_at(query + rule_.causal_offset + 1); }
  size_t first_key(size_t query) const {
    return key_at(query + rule_.causal_offset + 1 - rule_.window);
  }

  /// The operands' elements lie `stride` floats apart, each as the scores do.
  void apply_steps(float* scores, size_t count, const float* operands, size_t stride) const {
    for (const auto& [loop, places] : rule_.steps) {
      const void* given[kMaxLoopInputs];
      for (size_t i = 0; i < kMaxLoopInputs; ++i)
        given[i] = places[i] == ScoreStep::kScores ? scores : operands + places[i] * stride;
      loop(given, scores, count);
    }
  }

  /// Ends a query's row of weighted sums, which have been divided by their total.
  void clear_if_blind(float total, float* y) const {
    const bool is_nan = rule_.blind == BlindQuery::kZerosForNaN && !(total > 0);
    if (is_nan || (rule_.blind == BlindQuery::kZeros && total == 0)) fill_with(0, y, features);
  }

  size_t row_floats() const { return round_up(keys + 1, kStrip); }

  /// How many heads attend_rows() has room for, if it suits.
  size_t heads_at_once() const {
    const bool suits = queries <= kFewQueries && depth % 4 == 0 && features % 4 == 0 &&
                       inputs_[kKeys].column_stride == 1 && inputs_[kValues].column_stride == 1;
    const size_t rows = Workspace::kTaskBytes / sizeof(float) / (row_floats() + depth + 1);
    return suits && rows > operand_count_ ? (rows - operand_count_) / queries : 0;
  }

  /// How many rows, up to three, always read the same keys or values: the queries of a head, or
  /// heads of one group.
  size_t rows_at_once(Input input, size_t first_head, size_t count) const {
    const auto* const offsets = &inputs_[input].offsets[first_head];
    for (size_t together : {3, 2}) {
      bool fits = count * queries % together == 0;
      for (size_t row = 0; fits && row < count * queries; ++row)
        fits = offsets[row / queries] == offsets[(row - row % together) / queries];
      if (fits) return together;
    }
    return 1;
  }

  /// Runs a kernel on eight keys that lie far apart, or on one of the last few. Memory gives
  /// several streams faster than one, and a cache lies token by token, so every head has its turn
  /// before the streams move on.
  void read_cache(Input input, const CacheKernels& kernels, size_t first_head, size_t count,
                  size_t length, float* rows, float* scores) const {
    const size_t first = first_key(0);
    const size_t end = std::max(first, end_key(queries - 1));
    const size_t spacing = (end - first) / 8;
    const size_t together = rows_at_once(input, first_head, count);
    const size_t stride = row_floats();
    for (size_t step = 0; step < end - first - 7 * spacing; ++step) {
      const size_t gap = step < spacing ? spacing : 0;
      const size_t key = first + step + 7 * (spacing - gap);
      for (size_t row = 0; row < count * queries; row += gap > 0 ? together : 1) {
        const Matrix some = matrix(input, first_head + row / queries, key);
        kernels[gap > 0 ? together : 0]({some.data, some.row_stride * static_cast<ptrdiff_t>(gap),
                                         length, rows + row * length, scores + row * stride + key,
                                         stride, gap});
      }
    }
  }

  /// For a few queries of each head, with a key's features along a vector.
  void attend_rows(size_t first_head, size_t count) const {
    const size_t rows = count * queries;
    const size_t stride = row_floats();
    const Workspace workspace((rows * (stride + depth + 1) + operand_count_ * stride) * 4);
    Space space{workspace.as<float>()};
    float* const scores = space.take(rows * stride);
    float* const scaled = space.take(rows * depth);
    float* const totals = space.take(rows);
    float* const y = y_ + first_head * queries * features;
    for (size_t row = 0; row < rows; ++row) {
      const Matrix query = matrix(kQueries, first_head + row / queries, row % queries);
      for (size_t p = 0; p < depth; ++p) scaled[row * depth + p] = *query.at(0, p) * rule_.scale;
    }
    read_cache(kKeys, kDotKeys, first_head, count, depth, scaled, scores);
    for (size_t row = 0; row < rows; ++row) {
      totals[row] =
          weigh_row(first_head + row / queries, row % queries, scores + row * stride, space.next);
    }
    fill_with(0, y, rows * features);
    read_cache(kValues, kAddValues, first_head, count, features, y, scores);
    for (size_t row = 0; row < rows; ++row) {
      for (size_t p = 0; p < features; p += 4)
        store(y + row * features + p, load(y + row * features + p) / totals[row]);
      clear_if_blind(totals[row], y + row * features);
    }
  }

  /// Turns a query's products into weights, and gives their total.
  float weigh_row(size_t head, size_t query, float* scores, float* operands) const {
    const size_t stride = row_floats();
    const size_t first = first_key(query);
    const size_t end = std::max(first, end_key(query));
    for (size_t i = 0; first < end && i < operand_count_; ++i) {
      const auto width = static_cast<ptrdiff_t>(inputs_[kOperands + i].width);
      copy_row(at(kOperands + i, head, query, first), inputs_[kOperands + i].column_stride * width,
               reinterpret_cast<std::byte*>(operands + i * stride), width, width, end - first);
    }
    if (first < end) apply_steps(scores + first, end - first, operands, stride);
    fill_with(-INFINITY, scores, first);
    fill_with(-INFINITY, scores + end, stride - end);
    scores[keys] = sink(head, query);
    float peaks[kStrip];
    float totals[kStrip] = {};
    fill_with(kLowest, peaks, kStrip);
    raise_peaks(scores, stride / kStrip, kStrip, peaks);
    fill_with(std::ranges::max(peaks), peaks, kStrip);
    exponentiate(scores, stride / kStrip, kStrip, peaks, totals);
    return xsimd::reduce_add(load(totals) + load(totals + 4));
  }

  /// Copies `rows` × `columns` elements of an input into their transpose, whose rows are `width`
  /// long.
  void gather(size_t input, const std::byte* first, size_t rows, size_t columns, void* target,
              size_t width) const {
    const HeadMatrices& x = inputs_[input];
    const auto size = static_cast<ptrdiff_t>(x.width);
    const auto step = static_cast<ptrdiff_t>(width) * size;
    auto* out = static_cast<std::byte*>(target);
    if (x.column_stride == 1 && x.row_stride != 0)
      return transpose(first, x.row_stride * size, out, step, size, rows, columns);
    for (size_t j = 0; j < columns; ++j, first += x.column_stride * size, out += step)
      copy_row(first, x.row_stride * size, out, size, size, rows);
  }

  /// C = A·B or C += A·B, where B and C have a column for each query.
  static void multiply(GemmMode mode, const Matrix& a, size_t rows, size_t depth, const float* b,
                       size_t width, float* c) {
    alignas(16) float packed[kTileRows * AttentionRule::kMaxFeatures];
    for (size_t i = 0; i < rows; i += kTileRows) {
      pack_strip<kTileRows>(a.at(i, 0), a.column_stride, a.row_stride, depth,
                            std::min(kTileRows, rows - i), 1.0F, packed);
      multiply_strip(mode, packed, depth, b, width, c + i * width);
    }
  }

  /// With queries along a vector, the softmax needs no sum across lanes. Each block of keys may
  /// raise the peaks, and then what has been summed so far is scaled down to match.
  void attend_block(size_t head, size_t first, size_t count) const {
    const size_t width = round_up(count, kStrip);
    const size_t block = kBlockKeys * width;
    const size_t padded_features = round_up(features, kTileRows);
    const size_t floats = (depth + padded_features + 4) * width + (1 + operand_count_) * block;
    const Workspace workspace(floats * sizeof(float));
    Space space{workspace.as<float>()};
    fill_with(0, space.next, floats);
    float* const scaled = space.take(depth * width);
    float* const sums = space.take(padded_features * width);
    float* const totals = space.take(width);
    float* const peaks = space.take(width);
    float* const factors = space.take(width);
    float* const unused = space.take(width);
    float* const scores = space.take(block);

    gather(kQueries, at(kQueries, head, first, 0), count, depth, scaled, width);
    fill_with(rule_.scale, factors, width);
    scale_columns(scaled, depth, width, factors);
    fill_with(kLowest, peaks, width);
    if (rule_.has_sink) {
      for (size_t i = 0; i < count; ++i) scores[i] = sink(head, first + i);
      raise_peaks(scores, 1, width, peaks);
      exponentiate(scores, 1, width, peaks, totals);
    }
    const size_t start = first_key(first);
    for (size_t key = start, end = end_key(first + count - 1); key < end; key += kBlockKeys) {
      const size_t rows = std::min(kBlockKeys, end - key);
      multiply(GemmMode::kAssign, matrix(kKeys, head, key), rows, depth, scaled, width, scores);
      for (size_t i = kOperands; i < kOperands + operand_count_; ++i) {
        if (key > start && inputs_[i].column_stride == 0) continue;
        gather(i, at(i, head, first, key), count, rows, space.next + (i - kOperands) * block,
               width);
      }
      apply_steps(scores, rows * width, space.next, block);
      if (key < first_key(first + count - 1) || key + rows > end_key(first))
        hide(first, key, rows, scores, width);
      std::copy_n(peaks, width, factors);
      raise_peaks(scores, rows, width, peaks);
      if (key > start || rule_.has_sink) {
        exponentiate(factors, 1, width, peaks, unused);
        scale_columns(sums, padded_features + 1, width, factors);  // the totals are its last row
      }
      exponentiate(scores, rows, width, peaks, totals);
      multiply(GemmMode::kAdd, matrix(kValues, head, key).transposed(), features, rows, scores,
               width, sums);
    }
    for (size_t j = 0; j < width; j += 4) store(factors + j, 1.0F / load(totals + j));
    scale_columns(sums, features, width, factors);
    float* const y = y_ + (head * queries + first) * features;
    transpose(reinterpret_cast<std::byte*>(sums), static_cast<ptrdiff_t>(4 * width),
              reinterpret_cast<std::byte*>(y), static_cast<ptrdiff_t>(4 * features), 4, features,
              count);
    for (size_t i = 0; i < count; ++i) clear_if_blind(totals[i], y + i * features);
  }

  /// Gives -∞ to the queries from `first` on that do not see each key from `key` on.
  void hide(size_t first, size_t key, size_t rows, float* scores, size_t width) const {
    int64_t earliest =
        static_cast<int64_t>(key) - rule_.causal_offset - static_cast<int64_t>(first);
    for (size_t j = 0; j < rows; ++j, ++earliest, scores += width) {
      const size_t end = std::clamp<int64_t>(earliest + rule_.window, 0, width);
      fill_with(-INFINITY, scores, std::clamp<int64_t>(earliest, 0, width));
      fill_with(-INFINITY, scores + end, width - end);
    }
  }

  const AttentionRule& rule_;
  std::span<const HeadMatrices> inputs_;
  size_t operand_count_;
  float* y_;
};

}  // namespace

void attend(const AttentionRule& rule, const AttentionSizes& sizes,
            std::span<const HeadMatrices> inputs, float* y) {
  Attender(rule, sizes, inputs, y).run();
}

}  // namespace nd::kernels
