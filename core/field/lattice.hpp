// Recognises points that lie on a regular grid, as those of a height map do.
#pragma once

#include <optional>
#include <span>

#include "core/base/point.hpp"

namespace bumpfit {

struct Site {
  int x, y;
};

struct Lattice {
  Point origin;  ///< of node (0, 0)
  Point step;
  int columns = 0;
  int rows = 0;

  [[nodiscard]] Point point(double x, double y) const {
    return origin + Point{x * step.x, y * step.y};
  }
  /// For a point of the lattice.
  [[nodiscard]] Site node(Point p) const {
    const Point from_corner = p - origin + 0.5 * step;
    return {static_cast<int>(from_corner.x / step.x), static_cast<int>(from_corner.y / step.y)};
  }
};

/// The lattice along x and y on which each point has a node of its own, to a millionth of a step.
/// There is none if the points would leave more than three nodes in four empty.
std::optional<Lattice> lattice_of(std::span<const Point> points);

}  // namespace bumpfit
