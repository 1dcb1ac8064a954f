#include "ops/contraction/einsum.h"

#include <tuple>

#include "array/apply.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/contraction/contract.h"
#include "ops/contraction/equation.h"
#include "primitives/convert.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// NumPy's limit too. Choosing the order takes cubic time.
constexpr size_t kMaxOperands = 64;

/// The size of the list if the label is not in it.
size_t position_of(const Dims& labels, int64_t label) {
  return std::ranges::find(labels, label) - labels.begin();
}

struct Term {
  NDArray x;
  Dims labels;
};

/// Leaves each label once, and drops axes of size 1, which is all that broadcasting needs.
Term simplified(Term term) {
  for (size_t axis = 0; axis < term.labels.size();) {
    const int64_t label = term.labels[axis];
    const size_t first = position_of(term.labels, label);
    const Dims axes{static_cast<int64_t>(first), static_cast<int64_t>(axis)};
    if (term.x.shape()[axis] == 1) {
      term.x = squeeze(term.x, {axes[1]});
    } else if (first < axis) {
      term.x = move_axis(diagonal(move_axes(term.x, axes, {-2, -1})), -1, axes[0]);
    } else {
      ++axis;
      continue;
    }
    term.labels.erase(axis);
  }
  return term;
}

class Contraction {
 public:
  Contraction(const Equation& equation, ArraySpan operands, DType dtype) : equation_(equation) {
    count_uses(equation.output, 1);
    for (size_t i = 0; i < operands.size(); ++i) {
      terms_.push_back(simplified({astype(operands[i], dtype), equation.inputs[i]}));
      count_uses(terms_.back().labels, 1);
    }
    for (Term& term : terms_) sum_own_labels(term);
  }

  /// The result, without its axes of size 1.
  NDArray finish() {
    while (terms_.size() > 1) merge_best_pair();
    const auto& [x, labels] = terms_[0];
    Dims order;
    for (int64_t label : equation_.output) {
      if (labels.contains(label)) order.push_back(position_of(labels, label));
    }
    return permute(x, order);
  }

 private:
  void count_uses(const Dims& labels, int64_t change) {
    for (int64_t label : labels) uses_[label] += change;
  }

  void sum_own_labels(Term& term) const {
    Dims axes;
    Dims kept;
    for (size_t axis = 0; axis < term.labels.size(); ++axis) {
      const int64_t label = term.labels[axis];
      uses_[label] == 1 ? axes.push_back(axis) : kept.push_back(label);
    }
    if (!axes.empty()) term = {astype(sum(term.x, axes), term.x.dtype()), kept};
  }

  /// Lower is better: pairs that share a label come first, and then those that free most memory.
  std::pair<bool, double> cost_of(const Term& a, const Term& b) const {
    bool is_outer = true;
    double size = static_cast<double>(a.x.size()) * static_cast<double>(b.x.size());
    for (int64_t label : a.labels) {
      if (!b.labels.contains(label)) continue;
      is_outer = false;
      const auto length = static_cast<double>(std::max<int64_t>(equation_.sizes[label], 1));
      size /= uses_[label] == 2 ? length * length : length;
    }
    return {is_outer, size - static_cast<double>(a.x.size() + b.x.size())};
  }

  void merge_best_pair() {
    size_t first = 0;
    size_t second = 1;
    auto best = cost_of(terms_[0], terms_[1]);
    for (size_t j = 2; j < terms_.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        const auto cost = cost_of(terms_[i], terms_[j]);
        if (cost < best) std::tie(best, first, second) = std::tuple(cost, i, j);
      }
    }
    terms_[first] = merged(terms_[first], terms_[second]);
    terms_.erase(terms_.begin() + static_cast<ptrdiff_t>(second));
  }

  Term merged(const Term& a, const Term& b) {
    PairedAxes a_axes;
    PairedAxes b_axes;
    for (size_t axis = 0; axis < a.labels.size(); ++axis) {
      const size_t other = position_of(b.labels, a.labels[axis]);
      if (other == b.labels.size()) continue;
      const auto role = uses_[a.labels[axis]] == 2 ? &PairedAxes::summed : &PairedAxes::batch;
      (a_axes.*role).push_back(axis);
      (b_axes.*role).push_back(other);
    }
    const Dims batch = pick(a.labels, a_axes.batch);
    count_uses(batch, -1);
    return {contract(a.x, a_axes, b.x, b_axes), batch + pick(a.labels, a_axes.free(a.x.ndim())) +
                                                    pick(b.labels, b_axes.free(b.x.ndim()))};
  }

  const Equation& equation_;
  std::vector<Term> terms_;
  Dims uses_ = Dims::filled(Equation::kLabels, 0);  // by the remaining terms and the output
};

}  // namespace

NDArray einsum(std::string_view equation_text, ArraySpan operands) {
  if (operands.size() > kMaxOperands) {
    fail(ErrorCode::kLimit, "expected at most ", kMaxOperands, " operands, got ", operands.size());
  }
  const Equation equation(equation_text, operands);
  const DType dtype = result_dtype(operands);
  const Shape shape = pick(equation.sizes, equation.output);
  if (inferring()) return NDArray::without_data(dtype, shape);
  return astype(reshape(Contraction(equation, operands, widen_half(dtype)).finish(), shape), dtype);
}

}  // namespace nd
