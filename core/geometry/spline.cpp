#include "core/geometry/spline.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

/// Knots are counted in cells, and the first four and the last four coincide.
double knot(std::size_t i, std::size_t cells) {
  return static_cast<double>(std::clamp<std::size_t>(i, 3, cells + 3) - 3);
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

/// The system is banded and totally positive, so elimination needs no pivoting (de Boor, 1977).
void SplineBasis::interpolate(std::span<double> matrix) const {
  const std::size_t width = matrix.size() / size();
  const auto subtract = [&](std::size_t row, double factor, std::size_t other) {
    for (std::size_t k = 0; k < width; ++k)
      matrix[row * width + k] -= factor * matrix[other * width + k];
  };
  std::vector<Weights> system = by_index(size(), [&](Index row) { return at(site(row)); });
  const auto entry = [&](std::size_t row, std::size_t column) -> double& {
    return system[row].values.at(column - system[row].first);
  };
  for (std::size_t row = 0; row < size(); ++row) {
    for (std::size_t above = system[row].first; above < row; ++above) {
      const double factor = entry(row, above) / entry(above, above);
      for (std::size_t k = above + 1; k < system[above].first + 4; ++k)
        entry(row, k) -= factor * entry(above, k);
      subtract(row, factor, above);
    }
  }
  for (std::size_t row = size(); row-- > 0;) {
    for (std::size_t k = row + 1; k < system[row].first + 4; ++k) subtract(row, entry(row, k), k);
    for (double& value : matrix.subspan(row * width, width)) value /= entry(row, row);
  }
}

std::vector<Point> SplineSurface::sites() const {
  return by_index(x.size() * y.size(), [&](Index i) {
    return Point{x.site(i % x.size()), y.site(i / x.size())};
  });
}

void SplineSurface::interpolate(std::vector<double> values) {
  heights = std::move(values);
  y.interpolate(heights);
  for (std::size_t row = 0; row < y.size(); ++row)
    x.interpolate(std::span(heights).subspan(row * x.size(), x.size()));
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
