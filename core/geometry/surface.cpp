#include "core/geometry/surface.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/geometry/orientation.hpp"

namespace bumpfit {

Surface surface_of(const Mesh& mesh, Axis up, bool is_sheet) {
  const bool closed = !is_sheet && is_closed(mesh);
  Surface surface{plane_points(mesh, up), heights_of(mesh, up), top_triangles(mesh, up, closed)};
  const std::size_t count = surface.triangles.size();
  if (closed && count > 0 && count + 2 * mesh.face_count() < mesh.corners.size())
    surface.underside = std::ranges::min(surface.heights);
  return surface;
}

double Surface::slope(const Triangle& t) const {
  const Vec3 n = normal(t);
  return std::atan2(length(Point{n[0], n[1]}), n[2]) / kRadiansPerDegree;
}

double Surface::steepest_slope() const {
  const auto squared_tangent = [&](const Triangle& t) {
    const Vec3 n = normal(t);
    return (n[0] * n[0] + n[1] * n[1]) / (n[2] * n[2]);
  };
  return triangles.empty() ? 0 : slope(std::ranges::max(triangles, {}, squared_tangent));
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
  // Along a row of cells' middles, each edge adds a layer or takes one away.
  constexpr int kLast = kCells;
  std::vector<int> changes(kCells * (kCells + 1));
  const Point scale{kCells / box_.size().x, kCells / box_.size().y};
  const auto in_cells = [&](Index v) {
    return Point{(points[v].x - box_.low.x) * scale.x + 0.5,
                 (points[v].y - box_.low.y) * scale.y + 0.5};
  };
  for (const Triangle& t : triangles) {
    const std::array p = {in_cells(t[0]), in_cells(t[1]), in_cells(t[2]), in_cells(t[0])};
    const bool turns_left = twice_area(points, t) > 0;
    for (std::size_t k = 0; k < 3; ++k) {
      const bool rises = p[k].y < p[k + 1].y;
      const Point low = p[rises ? k : k + 1];
      const Point high = p[rises ? k + 1 : k];
      const int end = floor_within(high.y, 0, kLast);
      for (int row = floor_within(low.y, 0, kLast); row < end; ++row) {
        const double x = low.x + (row + 1 - low.y) / (high.y - low.y) * (high.x - low.x);
        changes[row * (kCells + 1) + floor_within(x, 0, kLast)] += rises == turns_left ? -1 : 1;
      }
    }
  }
  for (std::size_t row = 0; row < kCells; ++row) {
    int layers = 0;
    for (std::size_t x = 0; x < kCells; ++x)
      covered_.push_back((layers += changes[row * (kCells + 1) + x]) > 0);
  }
}

bool Footprint::covers(Point p) const {
  const double x = (p.x - box_.low.x) / box_.size().x * kCells;
  const double y = (p.y - box_.low.y) / box_.size().y * kCells;
  return x >= 0 && x < kCells && y >= 0 && y < kCells &&
         covered_[static_cast<std::size_t>(y) * kCells + static_cast<std::size_t>(x)];
}

bool Footprint::crop(const Disc& disc) {
  const auto along = [](std::size_t cell) { return (static_cast<double>(cell) + 0.5) / kCells; };
  for (std::size_t i = 0; i < covered_.size(); ++i) {
    const Point p{along(i % kCells) * box_.size().x, along(i / kCells) * box_.size().y};
    if (!disc.holds(box_.low + p)) covered_[i] = false;
  }
  return std::ranges::count(covered_, true) > 0;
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
