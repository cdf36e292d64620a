// A conic of revolution, and least squares in its five numbers.
#pragma once

#include <array>

#include "core/base/point.hpp"

namespace bumpfit {

/// It falls from its vertex by the sag c r^2 / (1 + sqrt(1 - (1 + k) c^2 r^2)).
struct Conic {
  enum Coordinate : std::size_t { kX, kY, kApex, kLogCurvature, kConstant, kCoordinates };
  using Vector = std::array<double, kCoordinates>;

  Point center;
  double apex = 0;       ///< This is the height of its vertex.
  double curvature = 1;  ///< This c is above 0.
  double constant = 0;   ///< This is k.

  [[nodiscard]] double height_at(Point p) const {
    const Point d = p - center;
    return apex - curvature * dot(d, d) / (1 + root(d));
  }

  /// Returns the derivatives of that height.
  [[nodiscard]] Vector gradient_at(Point p) const {
    // They would grow without end where an ellipsoid turns vertical.
    constexpr double kLeastRoot = 0.1;
    const Point d = p - center;
    const double sag = apex - height_at(p);
    const double steep = 1 / std::max(root(d), kLeastRoot);
    return {steep * curvature * d.x, steep * curvature * d.y, 1, -steep * sag,
            -steep * curvature * sag * sag / 2};
  }

  /// Returns how far from its center it has fallen to this height, or else turns vertical.
  [[nodiscard]] double radius_at(double height) const {
    const double deepest = constant > -1 ? 1 / (curvature * (1 + constant)) : kInfinity;
    const double sag = clamped(apex - height, 0.0, deepest);
    return std::sqrt(sag * (2 / curvature - (1 + constant) * sag));
  }

 private:
  [[nodiscard]] double root(Point d) const {
    return std::sqrt(std::max(1 - (1 + constant) * curvature * curvature * dot(d, d), 0.0));
  }
};

/// The normal equations of a linear fit of five numbers.
class NormalEquations {
 public:
  using Vector = Conic::Vector;

  /// Asks that row . solution be `value`.
  void add(const Vector& row, double value, double weight = 1) {
    for (std::size_t i = 0; i < kSize; ++i) {
      for (std::size_t j = 0; j <= i; ++j) lower_[i][j] += weight * row[i] * row[j];
      side_[i] += weight * row[i] * value;
    }
  }
  /// Asks that one number of the solution be `value`.
  void pull(std::size_t k, double value, double weight) {
    lower_[k][k] += weight;
    side_[k] += weight * value;
  }

  /// Its numbers are not all finite unless the rows determine them.
  [[nodiscard]] Vector solution() const { return solved(side_); }
  /// Returns the standard error of one number, for values with a standard error of 1.
  [[nodiscard]] double standard_error(std::size_t k) const {
    Vector unit{};
    unit[k] = 1;
    return std::sqrt(solved(unit)[k]);
  }

 private:
  static constexpr std::size_t kSize = Conic::kCoordinates;

  /// This is Cholesky's method.
  [[nodiscard]] Vector solved(Vector x) const {
    std::array<Vector, kSize> factor = lower_;
    for (std::size_t i = 0; i < kSize; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        for (std::size_t k = 0; k < j; ++k) factor[i][j] -= factor[i][k] * factor[j][k];
        factor[i][j] = j < i ? factor[i][j] / factor[j][j] : std::sqrt(factor[i][j]);
        x[i] = j < i ? x[i] - factor[i][j] * x[j] : x[i] / factor[i][i];
      }
    }
    for (std::size_t i = kSize; i-- > 0;) {
      for (std::size_t j = i + 1; j < kSize; ++j) x[i] -= factor[j][i] * x[j];
      x[i] /= factor[i][i];
    }
    return x;
  }

  std::array<Vector, kSize> lower_{};
  Vector side_{};
};

}  // namespace bumpfit
