// Recognises points that lie on a regular grid, as those of a height map do.
#pragma once

#include <optional>
#include <span>

#include "core/field/field.hpp"

namespace bumpfit {

struct Site {
  int x, y;
};

struct Lattice {
  Point origin;  ///< Node (0, 0) lies here.
  Point step;
  int columns = 0;
  int rows = 0;

  [[nodiscard]] Point point(double x, double y) const {
    return origin + Point{x * step.x, y * step.y};
  }
  /// The point must lie on the lattice.
  [[nodiscard]] Site node(Point p) const {
    const Point from_corner = p - origin + 0.5 * step;
    return {static_cast<int>(from_corner.x / step.x), static_cast<int>(from_corner.y / step.y)};
  }
};

/// Finds a lattice along x and y that gives each point a node of its own, to a millionth of a step
/// plus `slack`. There is none if the points would leave more than three nodes in four empty.
std::optional<Lattice> lattice_of(std::span<const Point> points, double slack = 0);

/// Returns the lattice of a sum of Gaussians or of tables on a grid. The CPU draws such a field on
/// coarser levels of it, and only those save time under a tolerance.
inline std::optional<Lattice> lattice_for_levels(const FieldModel& model) {
  const ProfileId profile = model.shape.profile;
  if (profile != kProfileId<Gaussian> && profile != kProfileId<Tabulated>) return {};
  if (model.shape.reduce != Reduce::kSum) return {};
  return lattice_of(model.points);
}

}  // namespace bumpfit
