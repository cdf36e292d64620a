#include "core/losses/tool_radius/hollows.hpp"

#include <algorithm>

#include "core/losses/bending.hpp"

namespace bumpfit {
namespace {

Point place_of(const RestingPoint& p) { return {1.0 * p.x, 1.0 * p.y}; }

/// Returns the moving triangles that are not edge-on, counter-clockwise.
std::vector<Triangle> sound_triangles(const MovingSurface& surface,
                                      std::span<const RestingPoint> points) {
  std::vector<Triangle> kept;
  kept.reserve(surface.triangles.size());
  for (Triangle t : surface.triangles) {
    for (Index& corner : t) corner = surface.movers[corner];
    if (std::ranges::max(t) == MovingSurface::kStill) continue;
    const Point a = place_of(points[t[1]]) - place_of(points[t[0]]);
    const Point b = place_of(points[t[2]]) - place_of(points[t[0]]);
    if (cross(a, b) < 0) std::swap(t[1], t[2]);
    if (has_curvature(a, b)) kept.push_back(t);
  }
  return kept;
}

}  // namespace

Hollows::Hollows(const MovingSurface& surface, double radius) : points(surface.moving_points + 1) {
  // Coordinates run from 0 to this.
  constexpr double kSteps = 1 << 30;
  // The coarsest squares hold about a million gauges each.
  constexpr int kLevels = 11;
  // Points are in tile order, so sorting by runs of them keeps the kernels' reads close together.
  constexpr std::size_t kRun = 64;
  Box box;
  Range heights = kEmptyRange;
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == MovingSurface::kStill) continue;
    box.include(surface.points[i]);
    heights.include(surface.heights[i]);
  }
  const auto steps = [](double part, double whole) {
    return whole > 0 ? static_cast<std::int32_t>(std::lround(part / whole * kSteps)) : 0;
  };
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == MovingSurface::kStill) continue;
    const Point p = surface.points[i] - box.low;
    points[surface.movers[i]] = {steps(p.x, box.longer_side()), steps(p.y, box.longer_side()),
                                 steps(surface.heights[i] - heights.low, heights.size())};
  }
  const double unit = box.longer_side() / kSteps;
  height_unit = heights.size() / kSteps / surface.displacement;
  scale = radius * surface.displacement / (unit * unit);

  const std::vector<Triangle> triangles = sound_triangles(surface, points);
  if (triangles.empty()) return;
  const std::vector<Triangle> beyond = far_corners(triangles, points.size());
  const auto all = static_cast<double>(triangles.size());
  cell = std::max(std::sqrt(2 * box.size().x * box.size().y / all), box.longer_side() / all);
  const auto columns = static_cast<std::size_t>(box.size().x / cell) + 2;
  const auto rows = static_cast<std::size_t>(box.size().y / cell) + 2;
  // A gauge's rank is the number of levels on which another came first in its square. Those on the
  // rim, which lack a neighbour, rank last and are dropped.
  std::vector<bool> is_taken(kLevels * columns * rows);
  const std::vector<std::uint8_t> ranks = by_index(triangles.size(), [&](Index i) -> std::uint8_t {
    if (std::ranges::max(beyond[i]) == kNoIndex) return kLevels + 1;
    Point sum;
    for (const Index corner : triangles[i]) sum = sum + place_of(points[corner]);
    const auto x = static_cast<std::size_t>(sum.x * unit / (3 * cell));
    const auto y = static_cast<std::size_t>(sum.y * unit / (3 * cell));
    for (std::size_t level = 0; level < kLevels; ++level) {
      const std::size_t square = (level * rows + (y >> level)) * columns + (x >> level);
      if (is_taken[square]) return static_cast<std::uint8_t>(kLevels - level);
      is_taken[square] = true;
    }
    return 0;
  });
  const std::size_t runs = divide_up(points.size(), kRun);
  const Groups order = group_by(triangles.size(), (kLevels + 2) * runs, [&](std::size_t i) {
    return ranks[i] * runs + triangles[i][0] / kRun;
  });
  gauges = by_index(order.first[(kLevels + 1) * runs], [&](Index k) {
    const Triangle& t = triangles[order.places[k]];
    const Triangle& far = beyond[order.places[k]];
    return HollowGauge{{t[0], t[1], t[2], far[0], far[1], far[2]}};
  });
  for (int level = 0; level < kLevels; ++level)
    counts.push_back(order.first[(kLevels - level) * runs]);
}

std::size_t Hollows::count_for(double feature_size) const {
  // With fewer than this across a feature, a stage leaves hollows that the next must fill.
  constexpr double kGaugesPerFeature = 3;
  std::size_t count = gauges.size();
  for (std::size_t k = 0; k < counts.size(); ++k) {
    if (kGaugesPerFeature * cell * (1U << k) <= feature_size) count = counts[k];
  }
  return count;
}

}  // namespace bumpfit
