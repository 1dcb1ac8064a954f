#include "ops/contraction/equation.h"

#include "core/error.h"

namespace nd {
namespace {

constexpr int64_t kEllipsis = -1;

static_assert(kMaxAxes <= 'A', "the labels of an ellipsis must differ from the letters");

bool is_letter(int64_t code) {
  return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z');
}

std::string name_of_label(int64_t label) {
  return is_letter(label) ? std::string{'\'', static_cast<char>(label), '\''} : "'...'";
}

/// The letters of one term, with kEllipsis where it has one.
Dims read_term(std::string_view term) {
  Dims labels;
  for (size_t i = 0; i < term.size(); ++i) {
    if (is_letter(term[i])) {
      labels.push_back(term[i]);
    } else if (term.substr(i).starts_with("...") && !labels.contains(kEllipsis)) {
      labels.push_back(kEllipsis);
      i += 2;
    } else if (!trim(term.substr(i, 1)).empty()) {
      fail(ErrorCode::kArgument, "expected letters and at most one '...' in each term, got '",
           trim(term), "'");
    }
  }
  return labels;
}

Dims with_ellipsis_as(const Dims& labels, size_t axes) {
  Dims expanded;
  for (int64_t label : labels) {
    if (label != kEllipsis) expanded.push_back(label);
    for (size_t i = axes; label == kEllipsis && i-- > 0;) expanded.push_back(i);
  }
  return expanded;
}

/// Brings one operand's sizes into those of the labels.
void merge_operand_sizes(const Dims& labels, const Shape& shape, size_t operand, Shape& sizes) {
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    const int64_t size = shape[axis];
    int64_t& known = sizes[labels[axis]];
    // Only between operands does a size of 1 broadcast.
    const int64_t own = shape[std::ranges::find(labels, labels[axis]) - labels.begin()];
    const bool repeats_agree = sizes_agree(own, size);
    if (!repeats_agree || (size != 1 && known != 1 && !sizes_agree(known, size))) {
      fail(ErrorCode::kShape, "expected size ", repeats_agree ? known : own, " for ",
           name_of_label(labels[axis]), ", got ", size, " in operand ", operand, " of shape ",
           shape);
    }
    if (size != 1) known = known == 1 ? size : merge_sizes(known, size);
  }
}

/// The ellipsis, then the letters that appear once, capitals first.
Dims implicit_output(const Dims& appearances) {
  Dims labels{kEllipsis};
  for (int64_t letter = 'A'; letter <= 'z'; ++letter) {
    if (appearances[letter] == 1) labels.push_back(letter);
  }
  return labels;
}

void check_output(const Dims& labels, const Dims& appearances, size_t ellipsis_axes) {
  if (ellipsis_axes > 0 && !labels.contains(kEllipsis)) {
    fail(ErrorCode::kArgument, "expected '...' in the output, since it stands for ", ellipsis_axes,
         " of the operands' axes");
  }
  for (int64_t label : labels) {
    if (label == kEllipsis) continue;
    const bool repeated = std::ranges::count(labels, label) > 1;
    if (!repeated && appearances[label] > 0) continue;
    fail(ErrorCode::kArgument, "the output's ", name_of_label(label),
         repeated ? " appears twice" : " appears in no operand");
  }
}

}  // namespace

Equation::Equation(std::string_view equation, ArraySpan operands) {
  const size_t arrow = equation.find("->");
  std::string_view terms = equation.substr(0, arrow);
  const size_t term_count = std::ranges::count(terms, ',') + 1;
  if (term_count != operands.size()) {
    fail(ErrorCode::kArgument, "expected an operand for each of the ", term_count, " terms of '",
         equation, "', got ", operands.size());
  }

  Dims appearances = Dims::filled(kLabels, 0);
  size_t ellipsis_axes = 0;
  for (const NDArray& x : operands) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    const Dims labels = read_term(term);
    const bool open = labels.contains(kEllipsis);
    const size_t letters = labels.size() - (open ? 1 : 0);
    if (open ? x.ndim() < letters : x.ndim() != letters) {
      fail(ErrorCode::kShape, "expected operand ", inputs.size(), " to have ",
           open ? "at least " : "", letters, " axes for '", trim(term), "', got shape ", x.shape());
    }
    ellipsis_axes = std::max(ellipsis_axes, x.ndim() - letters);
    inputs.push_back(with_ellipsis_as(labels, x.ndim() - letters));
    merge_operand_sizes(inputs.back(), x.shape(), inputs.size() - 1, sizes);
    for (int64_t label : inputs.back()) ++appearances[label];
  }

  const Dims labels = arrow == std::string_view::npos ? implicit_output(appearances)
                                                      : read_term(equation.substr(arrow + 2));
  check_output(labels, appearances, ellipsis_axes);
  output = with_ellipsis_as(labels, ellipsis_axes);
}

}  // namespace nd
