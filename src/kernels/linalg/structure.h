#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

// Whether contiguous n×n matrices are what an op that reads one triangle takes them for. Rounding
// and the steps of finite differences are let through. T is float or double.
namespace nd::kernels {

struct StrayElement {
  size_t matrix;
  size_t row;
  size_t column;
};

enum class Structure : uint8_t {
  kTriangular,
  kPackedFactors,  // triangular, or two triangular matrices in one, as LU gives them
  kSymmetric,      // or triangular, for a symmetric matrix's one half
};

/// An element outside the triangle that is read which plainly contradicts the structure. `epsilon`
/// is that of the dtype that the matrices were stored in.
template <class T>
std::optional<StrayElement> find_stray(const T* matrices, size_t batch, size_t n, bool reads_lower,
                                       Structure structure, double epsilon);

}  // namespace nd::kernels
