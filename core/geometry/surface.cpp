#include "core/geometry/surface.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/sampling.hpp"

namespace bumpfit {

Surface surface_of(const Mesh& mesh, Axis up) {
  Surface surface{mapped(mesh.positions, [&](const Vec3& p) { return plane_point(p, up); }),
                  mapped(mesh.positions, [&](const Vec3& p) { return p[component(up)]; }),
                  top_triangles(mesh, up)};
  // A sheet's triangles all face up, which spares it the search for an open edge.
  const std::size_t count = surface.triangles.size();
  if (count > 0 && count + 2 * mesh.face_count() < mesh.corners.size() && is_closed(mesh))
    surface.underside = std::ranges::min(surface.heights);
  return surface;
}

double Surface::slope(const Triangle& t) const {
  const Vec3 n = normal(t);
  return std::atan2(length(Point{n[0], n[1]}), n[2]) / kRadiansPerDegree;
}

double Surface::steepest_slope() const {
  double steepest = 0;
  for (const Triangle& t : triangles) steepest = std::max(steepest, slope(t));
  return steepest;
}

Range Surface::height_range() const {
  if (triangles.empty()) return range_of(heights);
  Range range{kInfinity, -kInfinity};
  for (const Triangle& t : triangles) {
    for (const Index vertex : t) range.include(heights[vertex]);
  }
  return range;
}

double Surface::area() const {
  double twice = 0;
  for (const Triangle& t : triangles) twice += std::abs(twice_area(points, t));
  return twice / 2;
}

Footprint::Footprint(std::span<const Point> points, std::span<const Triangle> triangles)
    : box_(bounding_box(points)) {
  const auto along = [](std::size_t cell) { return (static_cast<double>(cell) + 0.5) / kCells; };
  std::vector<Point> middles(kCells * kCells);
  for (std::size_t i = 0; i < middles.size(); ++i)
    middles[i] =
        box_.low + Point{box_.size().x * along(i % kCells), box_.size().y * along(i / kCells)};
  for (const double height :
       sample_surface(points, std::vector<double>(points.size()), triangles, middles))
    covered_.push_back(!std::isnan(height));
}

bool Footprint::covers(Point p) const {
  const double x = (p.x - box_.low.x) / box_.size().x * kCells;
  const double y = (p.y - box_.low.y) / box_.size().y * kCells;
  return x >= 0 && x < kCells && y >= 0 && y < kCells &&
         covered_[static_cast<std::size_t>(y) * kCells + static_cast<std::size_t>(x)];
}

}  // namespace bumpfit
