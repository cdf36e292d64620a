#include "core/geometry/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/plane_fit.hpp"

namespace bumpfit {
namespace {

/// A query this far outside a triangle, in barycentric terms, still counts as inside: OBJ files
/// commonly hold six digits.
constexpr double kRimTolerance = 1e-3;

/// The queries, sorted into the cells of a grid.
class QueryGrid {
 public:
  explicit QueryGrid(std::span<const Point> queries)
      : queries_(queries),
        box_(bounding_box(queries)),
        side_(static_cast<std::size_t>(std::sqrt(static_cast<double>(queries.size()))) + 1),
        per_length_{per_length(box_.size().x), per_length(box_.size().y)},
        cells_(group_by(queries.size(), side_ * side_, [&](std::size_t i) {
          return row(queries[i]) * side_ + column(queries[i]);
        })) {}

  /// Visits the queries in a triangle, and some others near it.
  template <class Visit>
  void for_each_near(const std::array<Point, 3>& corners, const Visit& visit) const {
    // A box of more cells than this across may be mostly empty, as that of a long, thin triangle
    // is.
    constexpr std::size_t kFewCells = 8;
    const Box box = bounding_box(corners);
    std::size_t left = column(box.low);
    std::size_t right = column(box.high);
    const std::size_t top = row(box.high);
    const bool is_large = right - left > kFewCells && top > row(box.low);
    for (std::size_t r = row(box.low); r <= top; ++r) {
      if (is_large) {
        const Range within = in_row(corners, r);
        left = column({within.low, 0});
        right = column({within.high, 0});
      }
      for (Index k = cells_.first[r * side_ + left]; k < cells_.first[r * side_ + right + 1]; ++k) {
        const Point p = queries_[cells_.places[k]];
        if (p.x >= box.low.x && p.x <= box.high.x && p.y >= box.low.y && p.y <= box.high.y)
          visit(cells_.places[k]);
      }
    }
  }

 private:
  /// Returns the range of x that a triangle has in a row of cells.
  [[nodiscard]] Range in_row(const std::array<Point, 3>& corners, std::size_t r) const {
    const auto y_of = [&](std::size_t k) {
      return box_.low.y + static_cast<double>(k) / per_length_.y;
    };
    const Range band{y_of(r), y_of(r + 1)};
    Range range = kEmptyRange;
    for (std::size_t k = 0; k < 3; ++k) {
      const Point from = corners[k];
      const Point to = corners[(k + 1) % 3];
      if (band.clamp(from.y) == from.y) range.include(from.x);
      for (const double y : {band.low, band.high}) {
        if ((from.y < y) != (to.y < y))
          range.include(from.x + (y - from.y) / (to.y - from.y) * (to.x - from.x));
      }
    }
    return range;
  }
  [[nodiscard]] double per_length(double size) const {
    return size > 0 ? static_cast<double>(side_) / size : 0;
  }
  [[nodiscard]] std::size_t cell(double cells) const {
    return floor_within(cells, 0, static_cast<int>(side_) - 1);
  }
  [[nodiscard]] std::size_t column(Point p) const {
    return cell((p.x - box_.low.x) * per_length_.x);
  }
  [[nodiscard]] std::size_t row(Point p) const { return cell((p.y - box_.low.y) * per_length_.y); }

  std::span<const Point> queries_;
  Box box_;
  std::size_t side_;
  Point per_length_;  ///< This many cells make a unit of length.
  Groups cells_;
};

std::vector<double> sample_triangles(std::span<const Point> points, std::span<const double> heights,
                                     std::span<const Triangle> triangles,
                                     std::span<const Point> queries) {
  const QueryGrid grid(queries);
  std::vector<double> inside(queries.size(), NAN);
  std::vector<double> on_rim(queries.size(), NAN);
  for (const Triangle& t : triangles) {
    const std::array corner = {points[t[0]], points[t[1]], points[t[2]]};
    const double twice_area = cross(corner[1] - corner[0], corner[2] - corner[0]);
    const double size = bounding_box(corner).longer_side();
    if (absolute(twice_area) <= 1e-9 * size * size) continue;  // a wall
    // The triangle grows by twice the tolerance, which also covers rounding.
    std::array<Point, 3> grown = corner;
    for (Point& p : grown)
      p = p + 2 * kRimTolerance * ((p - corner[0]) + (p - corner[1]) + (p - corner[2]));
    grid.for_each_near(grown, [&](Index q) {
      const double b = cross(queries[q] - corner[0], corner[2] - corner[0]) / twice_area;
      const double c = cross(corner[1] - corner[0], queries[q] - corner[0]) / twice_area;
      const double depth = std::min({b, c, 1 - b - c});
      if (depth < -kRimTolerance) return;
      const double height =
          heights[t[0]] + b * (heights[t[1]] - heights[t[0]]) + c * (heights[t[2]] - heights[t[0]]);
      double& best = depth >= -1e-9 ? inside[q] : on_rim[q];
      best = std::fmax(best, height);
    });
  }
  for (std::size_t q = 0; q < queries.size(); ++q) {
    if (std::isnan(inside[q])) inside[q] = on_rim[q];
  }
  return inside;
}

std::vector<double> sample_cloud(std::span<const Point> points, std::span<const double> heights,
                                 std::span<const Point> queries) {
  constexpr std::size_t kFitted = 8;
  constexpr double kWidestGap = 1.5;  // This many spacings from every point is a hole.
  const Neighbours neighbours(points);
  std::vector<double> result(queries.size(), NAN);
  parallel_for(queries.size(), [&](std::size_t q) {
    const std::vector<Neighbour> near = neighbours.nearest(queries[q], kFitted);
    if (near[0].distance <= 1e-9 * near.back().distance) {
      result[q] = heights[near[0].index];
    } else if (near[0].distance <= kWidestGap * neighbours.spacing_at(near[0].index) &&
               !std::isnan(heights[near[0].index])) {
      PlaneFit fit;
      for (const Neighbour& n : near) {
        if (std::isnan(heights[n.index])) continue;
        const double closeness = near[0].distance / n.distance;
        fit.add(points[n.index] - queries[q], heights[n.index], closeness * closeness);
      }
      result[q] = fit.height_at({0, 0}, fit.slope());
    }
  });
  return result;
}

}  // namespace

std::vector<double> sample_surface(std::span<const Point> points, std::span<const double> heights,
                                   std::span<const Triangle> triangles,
                                   std::span<const Point> queries) {
  return triangles.empty() ? sample_cloud(points, heights, queries)
                           : sample_triangles(points, heights, triangles, queries);
}

}  // namespace bumpfit
