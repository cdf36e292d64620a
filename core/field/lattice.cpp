#include "core/field/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace bumpfit {
namespace {

constexpr double kTolerance = 1e-6;  // It is a share of a step.
constexpr double kMostNodesPerPoint = 4;
constexpr double kLongestSide = 1 << 24;

/// The first two lines give the step. Without a second line this is not finite.
double lines_along(std::span<const Point> points, const Box& box, double Point::*axis) {
  const double size = box.size().*axis;
  double step = size;
  for (const Point& p : points) {
    const double distance = p.*axis - box.low.*axis;
    if (distance * kLongestSide > size) step = std::min(step, distance);
  }
  return std::round(size / step) + 1;
}

}  // namespace

std::optional<Lattice> lattice_of(std::span<const Point> points, double slack) {
  const Box box = bounding_box(points);
  const double columns = lines_along(points, box, &Point::x);
  const double rows = lines_along(points, box, &Point::y);
  if (!(columns * rows <= kMostNodesPerPoint * static_cast<double>(points.size()))) return {};
  const Lattice lattice{box.low,
                        {box.size().x / (columns - 1), box.size().y / (rows - 1)},
                        static_cast<int>(columns),
                        static_cast<int>(rows)};
  std::vector<bool> is_taken(static_cast<std::size_t>(columns * rows));
  for (const Point& p : points) {
    const Site node = lattice.node(p);
    const Point error = p - lattice.point(node.x, node.y);
    const std::size_t place = static_cast<std::size_t>(node.y) * lattice.columns + node.x;
    if (std::abs(error.x) > kTolerance * lattice.step.x + slack ||
        std::abs(error.y) > kTolerance * lattice.step.y + slack || is_taken[place]) {
      return {};
    }
    is_taken[place] = true;
  }
  return lattice;
}

}  // namespace bumpfit
