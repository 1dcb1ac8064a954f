#include "import/onnx/forest.h"

#include <cmath>
#include <unordered_map>

#include "array/elements.h"
#include "core/error.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::onnx {
namespace {

void require_below(const char* what, int64_t index, int64_t end) {
  if (index >= 0 && index < end) return;
  fail(ErrorCode::kFormat, "expected ", what, " from 0 to ", end - 1, ", got ", index);
}

NDArray int32_vector(const Dims& values) { return packed(int64_vector(values), DType::kInt32); }

/// A node's test in terms of keys. Its outcome is `lowest` up to the first bound, and changes
/// after each.
struct Test {
  Dims bounds;
  bool lowest = false;
  bool is_mirrored = false;

  void add_member(int64_t key) {
    if (!bounds.empty() && bounds.back() == key) return;
    bounds.push_back(key - 1);
    bounds.push_back(key);
  }

  /// A missing value has the lowest key.
  void send_missing(bool outcome) {
    if (outcome == lowest) return;
    lowest = outcome;
    is_mirrored = bounds.size() == 1;
    if (is_mirrored) {
      bounds[0] = -bounds[0] - 1;
    } else {
      bounds.insert(0, kernels::kMissingKey);
    }
  }
};

class Compiler {
 public:
  explicit Compiler(const Trees& trees)
      : trees_(trees),
        count_(trees.modes.size()),
        thresholds_(packed(trees.thresholds, DType::kFloat32)),
        places_(Dims::filled(count_, kUnseen)),
        leaf_places_(Dims::filled(trees.leaf_count, kUnseen)) {
    find_sets();
    link_weights();
  }

  ForestTables tables() {
    Dims roots;
    for (int64_t root : trees_.roots) roots.push_back(add_tree(root));
    Dims leaves;
    const int64_t leaf_count = std::ssize(first_weights_);
    for (int64_t i = leaf_count; i-- > 0;) {
      for (int64_t field : {int64_t{0}, first_weights_[i], ~i, ~i}) leaves.push_back(field);
    }
    if (columns_.empty()) columns_.push_back(0);
    const NDArray weights = NDArray::empty(DType::kFloat64, {std::ssize(weights_)});
    std::ranges::copy(weights_, weights.data<double>());
    return {int32_vector(leaves + tests_),
            int32_vector(roots),
            int32_vector(columns_),
            int32_vector(targets_),
            weights,
            leaf_count,
            trees_.target_count};
  }

 private:
  static constexpr int64_t kUnseen = INT64_MAX;
  static constexpr int64_t kWaiting = INT64_MAX - 1;
  static constexpr int64_t kMaxFeatures = 1 << 30;

  void find_sets() {
    const float* values = thresholds_.data<float>();
    auto next = static_cast<int64_t>(count_);
    for (int64_t mode : trees_.modes) {
      set_starts_.push_back(next);
      if (mode != Trees::kMember) continue;
      if (next >= thresholds_.size())
        fail(ErrorCode::kFormat, "membership_values has too few sets");
      while (next < thresholds_.size() && !std::isnan(values[next])) ++next;
      ++next;
    }
    set_starts_.push_back(next);
  }

  /// Chains the weights of each leaf.
  void link_weights() {
    require_length("the weights' targets", trees_.targets.size(), trees_.weights.size());
    heads_ = Dims::filled(trees_.leaf_count, -1);
    next_weights_ = Dims::filled(trees_.weights.size(), -1);
    for (auto i = std::ssize(trees_.weights); i-- > 0;) {
      require_below("a leaf's target", trees_.targets[i], trees_.target_count);
      next_weights_[i] = std::exchange(heads_[trees_.leaves[i]], i);
    }
  }

  /// Most of a classifier's weights are zeros, which a sum does not need.
  int64_t add_leaf(int64_t leaf) {
    const bool sums = trees_.aggregate <= Aggregate::kSum;
    const int64_t first = std::ssize(targets_);
    for (int64_t i = heads_[leaf]; i >= 0; i = next_weights_[i]) {
      if (sums && trees_.weights[i] == 0) continue;
      targets_.push_back(~trees_.targets[i]);
      weights_.push_back(trees_.weights[i]);
    }
    if (std::ssize(targets_) == first) {
      targets_.push_back(~int64_t{0});
      weights_.push_back(sums ? 0 : NAN);
    }
    targets_.back() = ~targets_.back();
    first_weights_.push_back(first);
    return -std::ssize(first_weights_);
  }

  /// Where a link leads in the tables. A leaf is added when it is first asked for.
  int64_t place_of(int64_t link) {
    if (link >= 0) {
      require_below("a node's index", link, static_cast<int64_t>(count_));
      return places_[link];
    }
    require_below("a leaf's index", ~link, trees_.leaf_count);
    int64_t& place = leaf_places_[~link];
    return place == kUnseen ? place = add_leaf(~link) : place;
  }

  Test test_of(int64_t node) const {
    const int64_t mode = trees_.modes[node];
    require_below("a node's mode", mode, Trees::kMember + 1);
    const int64_t key = kernels::ordered_key(thresholds_.data<float>()[node]);
    Test test;
    test.lowest = mode == Trees::kNotEqual;
    if (mode == Trees::kMember) {
      const int64_t size = set_starts_[node + 1] - 1 - set_starts_[node];
      for (double member : to_doubles(sort(narrow(thresholds_, 0, set_starts_[node], size), 0))) {
        test.add_member(kernels::ordered_key(static_cast<float>(member)));
      }
    } else if (key != kernels::kMissingKey && mode >= Trees::kEqual) {
      test.add_member(key);
    } else if (key != kernels::kMissingKey) {
      test.bounds = {mode == Trees::kLess || mode == Trees::kGreaterEqual ? key - 1 : key};
      test.lowest = mode <= Trees::kLess;
    }
    // NaN is unequal to every threshold.
    test.send_missing(mode == Trees::kNotEqual ||
                      (!trees_.missing_is_true.empty() && trees_.missing_is_true[node] != 0));
    return test;
  }

  /// A binary search among the bounds from `first` up to `end`. The outcomes take turns.
  int64_t add_search(int64_t column, const Dims& bounds, const int64_t* outcomes, size_t first,
                     size_t end) {
    if (first == end) return outcomes[first % 2];
    const size_t middle = (first + end) / 2;
    const int64_t below = add_search(column, bounds, outcomes, first, middle);
    const int64_t above = add_search(column, bounds, outcomes, middle + 1, end);
    for (int64_t field : {column, bounds[middle], below, above}) tests_.push_back(field);
    return std::ssize(tests_) / 4 - 1;
  }

  int64_t add_node(int64_t node, int64_t if_true, int64_t if_false) {
    require_below("a feature's index", trees_.features[node], kMaxFeatures);
    const Test test = test_of(node);
    const int64_t column = trees_.features[node] * 2 + test.is_mirrored;
    const auto [entry, is_new] = column_places_.emplace(static_cast<uint64_t>(column),
                                                        static_cast<uint32_t>(columns_.size()));
    if (is_new) columns_.push_back(column);
    const int64_t outcomes[] = {test.lowest ? if_true : if_false, test.lowest ? if_false : if_true};
    return add_search(entry->second, test.bounds, outcomes, 0, test.bounds.size());
  }

  /// Adds each node after its children, with a stack of its own, since a tree may be deep.
  int64_t add_tree(int64_t root) {
    Dims waiting;
    if (place_of(root) == kUnseen) waiting.push_back(root);
    while (!waiting.empty()) {
      const int64_t node = waiting.back();
      places_[node] = kWaiting;
      const int64_t if_true = place_of(trees_.if_true[node]);
      const int64_t if_false = place_of(trees_.if_false[node]);
      if (if_true == kWaiting || if_false == kWaiting) {
        fail(ErrorCode::kFormat, "a tree has a cycle, through entry ", node, " of its nodes");
      }
      if (if_true == kUnseen || if_false == kUnseen) {
        waiting.push_back((if_true == kUnseen ? trees_.if_true : trees_.if_false)[node]);
        continue;
      }
      places_[node] = add_node(node, if_true, if_false);
      waiting.erase(waiting.size() - 1);
    }
    return place_of(root);
  }

  const Trees& trees_;
  const size_t count_;
  const NDArray thresholds_;
  Dims set_starts_;
  Dims heads_;
  Dims next_weights_;
  Dims places_;
  Dims leaf_places_;
  std::unordered_map<uint64_t, uint32_t> column_places_;

  Dims tests_;
  Dims first_weights_;
  Dims columns_;
  Dims targets_;
  std::vector<double> weights_;
};

}  // namespace

void require_length(std::string_view key, size_t length, size_t expected) {
  if (length == expected) return;
  fail(ErrorCode::kFormat, "expected ", expected, " values for ", key, ", got ", length);
}

ForestTables compile_forest(const Trees& trees) {
  if (trees.roots.empty()) fail(ErrorCode::kFormat, "it has no trees");
  if (trees.target_count <= 0 || trees.target_count > INT32_MAX) {
    fail(ErrorCode::kFormat, "it has ", trees.target_count, " targets or classes");
  }
  return Compiler(trees).tables();
}

}  // namespace nd::onnx
