// The top of a mesh that was read from a file, and rays through it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/scene/scene.hpp"

namespace bumpfit {

/// Coordinates are plane x, plane y and height.
struct TopSurface {
  std::vector<Point> points;
  std::vector<double> heights;
  std::vector<Triangle> triangles;  ///< counter-clockwise from above
  std::optional<double> underside;  ///< of a solid

  TopSurface(const Mesh& mesh, Axis up);

  [[nodiscard]] Vec3 corner(const Triangle& t, int k) const {
    return {points[t[k]].x, points[t[k]].y, heights[t[k]]};
  }
  /// As long as twice the triangle's area.
  [[nodiscard]] Vec3 normal(const Triangle& t) const {
    return cross(corner(t, 1) - corner(t, 0), corner(t, 2) - corner(t, 0));
  }
};

/// Which points of the plane have the surface above them, to a thousandth of its size.
class Footprint {
 public:
  Footprint(std::span<const Point> points, std::span<const Triangle> triangles);
  [[nodiscard]] bool covers(Point p) const;

 private:
  static constexpr std::size_t kCells = 1024;
  Box box_;
  std::vector<bool> covered_;
};

/// Gets a facet's unit normal, points spread evenly over it, and the share of the whole area, seen
/// from above, that each stands for. Adds to `bins`.
using FacetTracer = std::function<void(const Vec3& normal, std::span<const Vec3> starts,
                                       double share, std::span<double> bins)>;

/// The bins' sums over about `rays` rays. They do not depend on the number of threads.
std::vector<double> trace_facets(const TopSurface& surface, double rays, std::size_t bins,
                                 const FacetTracer& trace);

/// The pixel that holds a point, or the number of pixels if none does.
std::size_t pixel_at(const PlacedPicture& placed, double x, double y);

}  // namespace bumpfit
