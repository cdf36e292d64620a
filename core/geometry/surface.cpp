#include "core/geometry/surface.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/sampling.hpp"

namespace bumpfit {

Surface surface_of(const Mesh& mesh, Axis up) {
  Surface surface{plane_points(mesh, up), heights_of(mesh, up), top_triangles(mesh, up)};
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
  Range range = kEmptyRange;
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
  const std::vector<Point> middles = row_by_row(kCells, kCells, [&](double x, double y) {
    return box_.low + 1.0 / kCells * Point{box_.size().x * (x + 0.5), box_.size().y * (y + 0.5)};
  });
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

std::vector<Triangle> far_corners(const std::vector<Triangle>& triangles, std::size_t points) {
  const Groups corners = group_by(3 * triangles.size(), points,
                                  [&](std::size_t i) { return triangles[i / 3][i % 3]; });
  const auto beyond = [&](Index from, Index to) {
    for (Index k = corners.first[to]; k < corners.first[to + 1]; ++k) {
      const Triangle& other = triangles[corners.places[k] / 3];
      const Index corner = corners.places[k] % 3;
      if (other[(corner + 1) % 3] == from) return other[(corner + 2) % 3];
    }
    return kNoIndex;
  };
  return mapped(triangles, [&](const Triangle& t) {
    return Triangle{beyond(t[0], t[1]), beyond(t[1], t[2]), beyond(t[2], t[0])};
  });
}

std::vector<Triangle> wide_triangles(const Surface& surface) {
  // On a regular mesh the area is four times as large. Far from that the slope is unreliable.
  constexpr Range kAreaFactors{2, 8};
  std::vector<Triangle> wide = far_corners(surface.triangles, surface.points.size());
  for (std::size_t i = 0; i < wide.size(); ++i) {
    const Triangle& t = surface.triangles[i];
    const double factor = std::ranges::max(wide[i]) == kNoIndex
                              ? 0
                              : twice_area(surface.points, wide[i]) / twice_area(surface.points, t);
    if (!(factor > kAreaFactors.low && factor < kAreaFactors.high)) wide[i] = t;
  }
  return wide;
}

}  // namespace bumpfit
