// Clamped cubic B-splines with even knots, as CAD programs take them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/base/point.hpp"

namespace bumpfit {

struct SplineBasis {
  Range range;
  std::size_t cells = 1;

  /// The four functions that are not 0 at some place, and the index of the first of them.
  struct Weights {
    std::size_t first;
    std::array<double, 4> values;
  };

  [[nodiscard]] std::size_t size() const { return cells + 3; }
  /// Returns a function's Greville abscissa. With these as its values a spline is the identity.
  [[nodiscard]] double site(std::size_t i) const;
  [[nodiscard]] Weights at(double place) const;
  /// Turns values at the sites into control values. The matrix has a row for each site.
  void interpolate(std::span<double> matrix) const;
};

/// A height over a box, or over the ellipse that fits it.
struct SplineSurface {
  SplineBasis x, y;
  bool is_ellipse = false;
  std::vector<double> heights{};  ///< These are the control points', with x varying fastest.

  [[nodiscard]] Box box() const {
    return {{x.range.low, y.range.low}, {x.range.high, y.range.high}};
  }
  /// Returns where the control points lie.
  [[nodiscard]] std::vector<Point> sites() const;
  /// Takes the heights at sites(). A spline on these knots is reproduced exactly.
  void interpolate(std::vector<double> values);
  [[nodiscard]] double height(Point p) const;
};

}  // namespace bumpfit
