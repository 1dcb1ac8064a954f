// The one file that includes Eigen, which is slow to compile.
#include "kernels/decompositions/tridiagonal.h"

// Eigen has no vector code for WebAssembly, and native builds should run the same loops.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_IO

#include <Eigen/Eigenvalues>
#include <algorithm>

namespace nd::kernels {

bool diagonalize_tridiagonal(double* diagonal, const double* beside, size_t n, Columns v) {
  using Vector = Eigen::VectorXd;
  const auto size = static_cast<Eigen::Index>(n);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Vector::Map(diagonal, size), Vector::Map(beside, size - 1),
                                v.rows > 0 ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return false;
  std::copy_n(solver.eigenvalues().data(), n, diagonal);
  if (v.rows > 0) read_matrix(solver.eigenvectors().data(), v, true);
  return true;
}

}  // namespace nd::kernels
