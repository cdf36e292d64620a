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

  template <class Visit>
  void for_each_within(const Box& box, const Visit& visit) const {
    const std::size_t left = column(box.low);
    const std::size_t right = column(box.high);
    for (std::size_t r = row(box.low), top = row(box.high); r <= top; ++r) {
      for (Index k = cells_.first[r * side_ + left]; k < cells_.first[r * side_ + right + 1]; ++k) {
        const Point p = queries_[cells_.places[k]];
        if (p.x >= box.low.x && p.x <= box.high.x && p.y >= box.low.y && p.y <= box.high.y)
          visit(cells_.places[k]);
      }
    }
  }

 private:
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
    Box box = bounding_box(corner);
    if (absolute(twice_area) <= 1e-9 * box.longer_side() * box.longer_side()) continue;  // a wall
    const Point margin = 2 * kRimTolerance * box.size();
    box = {box.low - margin, box.high + margin};
    grid.for_each_within(box, [&](Index q) {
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
