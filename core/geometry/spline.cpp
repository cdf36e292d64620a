#include "core/geometry/spline.hpp"

#include <Eigen/SparseLU>
#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"

// NOLINTBEGIN(clang-analyzer-security.ArrayBound): it misreads the indices of Eigen's sparse matrix
namespace bumpfit {
namespace {

/// Knots are counted in cells, and the first four and the last four coincide.
double knot(std::size_t i, std::size_t cells) {
  return static_cast<double>(std::clamp<std::size_t>(i, 3, cells + 3) - 3);
}

Eigen::MatrixXd control_values(const SplineBasis& basis, const Eigen::MatrixXd& at_sites) {
  Eigen::SparseMatrix<double, Eigen::RowMajor> system(at_sites.rows(), at_sites.rows());
  for (Eigen::Index row = 0; row < system.rows(); ++row) {
    const auto [first, values] = basis.at(basis.site(row));
    for (int k = 0; k < 4; ++k) system.insert(row, static_cast<int>(first) + k) = values[k];
  }
  return Eigen::SparseLU<Eigen::SparseMatrix<double>>(system).solve(at_sites);
}

}  // namespace

double SplineBasis::site(std::size_t i) const {
  const double mean = (knot(i + 1, cells) + knot(i + 2, cells) + knot(i + 3, cells)) / 3;
  return std::lerp(range.low, range.high, mean / static_cast<double>(cells));
}

/// This is the recurrence of Cox and de Boor.
SplineBasis::Weights SplineBasis::at(double place) const {
  const double t = (place - range.low) / range.size() * static_cast<double>(cells);
  Weights w{static_cast<std::size_t>(std::clamp(t, 0.0, static_cast<double>(cells - 1))), {1}};
  for (std::size_t degree = 1; degree <= 3; ++degree) {
    double carried = 0;
    for (std::size_t k = 0; k < degree; ++k) {
      const double right = knot(w.first + 4 + k, cells) - t;
      const double left = t - knot(w.first + 4 + k - degree, cells);
      const double share = w.values[k] / (right + left);
      w.values[k] = carried + right * share;
      carried = left * share;
    }
    w.values[degree] = carried;
  }
  return w;
}

void SplineBasis::interpolate(std::span<double> matrix) const {
  const auto count = static_cast<Eigen::Index>(size());
  auto values = Eigen::MatrixXd::Map(matrix.data(), std::ssize(matrix) / count, count);
  values = control_values(*this, values.transpose()).transpose();
}

std::vector<Point> SplineSurface::sites() const {
  return by_index(x.size() * y.size(), [&](Index i) {
    return Point{x.site(i % x.size()), y.site(i / x.size())};
  });
}

void SplineSurface::interpolate(std::vector<double> values) {
  heights = std::move(values);
  y.interpolate(heights);
  auto rows =
      Eigen::MatrixXd::Map(heights.data(), static_cast<int>(x.size()), static_cast<int>(y.size()));
  rows = control_values(x, rows);
}

double SplineSurface::height(Point p) const {
  const SplineBasis::Weights across = x.at(p.x);
  const SplineBasis::Weights up = y.at(p.y);
  double sum = 0;
  for (std::size_t j = 0; j < up.values.size(); ++j) {
    for (std::size_t i = 0; i < across.values.size(); ++i)
      sum +=
          up.values[j] * across.values[i] * heights[(up.first + j) * x.size() + across.first + i];
  }
  return sum;
}

}  // namespace bumpfit
// NOLINTEND(clang-analyzer-security.ArrayBound)
