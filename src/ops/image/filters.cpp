#include "ops/image/filters.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"

namespace nd {
namespace {

/// In the order of Filter.
constexpr double kRadii[] = {1, 2, 3, 5, 1.5, 2, 1, 1};

/// Beyond any image, and near enough to count by ones.
constexpr double kFarthest = 0x1p40;

/// Mitchell and Netravali's family, of which Keys's cubics are those with b = 0.
double cubic(double x, double b, double c) {
  if (x < 1) return ((2 - 1.5 * b - c) * x + (2 * b + c - 3)) * x * x + 1 - b / 3;
  return (x - 2) * (x - 2) * (b / 6 * (2 - x) + c * (1 - x));
}

double sinc(double x) {
  if (x == std::floor(x)) return x == 0 ? 1 : 0;
  return std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double weight_at(const Filtering& how, double distance, double radius) {
  if (distance >= radius) return 0;
  switch (how.filter) {
    case Filter::kTriangle:
      return 1 - distance;
    case Filter::kCubic:
      return cubic(distance, 0, -how.cubic_slope);
    case Filter::kMitchell:
      return cubic(distance, 1.0 / 3, 1.0 / 3);
    case Filter::kGaussian:
      return std::exp(-2 * distance * distance);
    case Filter::kBox:
      return distance == 0.5 ? 0.5 : static_cast<double>(distance < 0.5);
    default:
      return sinc(distance) * sinc(distance / radius);
  }
}

}  // namespace

void Filtering::write(double point, double step, Taps& taps) const {
  const double radius = kRadii[static_cast<size_t>(filter)];
  const double stretch = antialias ? std::max(step, 1.0) : 1;
  point = std::clamp(point, -kFarthest, kFarthest);
  double index = std::ceil(point - radius * stretch);
  double last = point + radius * stretch;
  if (inside_only) {
    index = std::max(index, 0.0);
    last = std::min(last, static_cast<double>(taps.inputs() - 1));
  }
  for (; index <= last; ++index) {
    const double weight = weight_at(*this, std::fabs(index - point) / stretch, radius);
    if (weight != 0) taps.add(index, weight);
  }
  taps.normalize();
}

void write_area(double start, double end, Taps& taps) {
  if (start == end) return taps.add(start, 1);
  for (double index = std::floor(start); index < end; ++index) {
    taps.add(index, std::min(index + 1, end) - std::max(index, start));
  }
  taps.normalize();
}

double nearest_pixel(double place, PixelRounding rounding) {
  if (rounding == PixelRounding::kHalfDown) return std::ceil(place - 0.5);
  if (rounding == PixelRounding::kCeil) return std::ceil(place);
  return std::floor(rounding == PixelRounding::kHalfUp ? place + 0.5 : place);
}

void require_image_size(const Dims& size) {
  const auto is_valid = [](int64_t n) { return n > 0 || n == kUnknown; };
  if (size.size() == 2 && is_valid(size[0]) && is_valid(size[1])) return;
  fail(ErrorCode::kArgument, "expected a size [height, width] of at least 1 each, got ", size);
}

}  // namespace nd
