// The side of a mesh that is seen from above, as heights over a plane.
#pragma once

#include <optional>
#include <span>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

struct Surface {
  std::vector<Point> points;
  std::vector<double> heights;
  std::vector<Triangle> triangles;    ///< They run counter-clockwise from above.
  std::optional<double> underside{};  ///< A solid has one, at its lowest point.

  /// Its coordinates are plane x, plane y and height.
  [[nodiscard]] Vec3 corner(const Triangle& t, int k) const {
    return {points[t[k]].x, points[t[k]].y, heights[t[k]]};
  }
  /// It is as long as twice the triangle's area.
  [[nodiscard]] Vec3 normal(const Triangle& t) const {
    return cross(corner(t, 1) - corner(t, 0), corner(t, 2) - corner(t, 0));
  }
  /// The slope is in degrees.
  [[nodiscard]] double slope(const Triangle& t) const;
  [[nodiscard]] double steepest_slope() const;
  [[nodiscard]] Range height_range() const;
  [[nodiscard]] double area() const;
};

/// A Surface at displacement 0, with the way in which the field moves it.
struct MovingSurface : Surface {
  static constexpr Index kStill = ~Index{0};

  std::vector<Index> movers{};  ///< It gives each point's place among the field's, or kStill.
  std::size_t moving_points = 0;
  double displacement = 1;  ///< A displacement of 1 is this high, in the mesh's units.
};

/// Every vertex of the mesh becomes a point, whether a triangle uses it or not. A mesh that is
/// known to be a sheet is spared the search for an open edge.
Surface surface_of(const Mesh& mesh, Axis up, bool is_sheet = false);

struct Disc {
  Point center;
  double diameter = 0;

  [[nodiscard]] bool holds(Point p) const { return length(p - center) <= diameter / 2; }
};

/// Tells which points of the plane have a surface above them, to a thousandth of its size.
class Footprint {
 public:
  Footprint(std::span<const Point> points, std::span<const Triangle> triangles);
  [[nodiscard]] bool covers(Point p) const;
  /// Keeps only what lies in the disc, and returns whether anything does.
  bool crop(const Disc& disc);

 private:
  static constexpr std::size_t kCells = 1024;
  Box box_;
  std::vector<bool> covered_;
};

/// Returns, for the side from each corner to the next, the far corner of the triangle across it, or
/// kNoIndex.
std::vector<Triangle> far_corners(const std::vector<Triangle>& triangles, std::size_t points);

/// Returns, for each triangle, the one of about twice its size that the far corners of its three
/// neighbours make. Where they make none, as at the rim, it is the triangle itself.
std::vector<Triangle> wide_triangles(const Surface& surface);

}  // namespace bumpfit
