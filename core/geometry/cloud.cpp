#include "core/geometry/cloud.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/weld.hpp"

namespace bumpfit {
namespace {

/// Returns about a thousand of the points, which are enough for a quantile.
std::vector<Index> some_of(std::size_t count) {
  constexpr std::size_t kSamples = 1009;
  if (count <= kSamples) return all_indices(count);
  return by_index(kSamples, [&](Index k) { return static_cast<Index>(k * count / kSamples); });
}

}  // namespace

Cloud merged(const Cloud& cloud, double cell) {
  std::vector<Index> places = first_at_same_place(cloud.points.size(), [&](Index i) {
    const Point p = 1 / cell * (cloud.points[i] - cloud.points[0]);
    return Vec3{std::round(p.x), std::round(p.y), 0};
  });
  const std::vector<Index> firsts = number_places(places);
  Cloud result{mapped(firsts, [&](Index i) { return cloud.points[i]; }),
               std::vector<double>(firsts.size(), NAN)};
  std::vector<double> counts(firsts.size());
  for (Index i = 0; i < places.size(); ++i) {
    if (std::isnan(cloud.heights[i])) continue;
    const Index k = places[i];
    const double share = 1 / ++counts[k];
    result.points[k] = result.points[k] + share * (cloud.points[i] - result.points[k]);
    result.heights[k] =
        share == 1 ? cloud.heights[i] : std::lerp(result.heights[k], cloud.heights[i], share);
  }
  return result;
}

Box bulk_of(std::span<const Point> points) {
  constexpr double kOutermost = 0.1;
  const std::vector<Index> some = some_of(points.size());
  const auto x = mapped(some, [&](Index i) { return points[i].x; });
  const auto y = mapped(some, [&](Index i) { return points[i].y; });
  return {{quantile(x, kOutermost), quantile(y, kOutermost)},
          {quantile(x, 1 - kOutermost), quantile(y, 1 - kOutermost)}};
}

std::vector<Index> far_points(std::span<const Point> points) {
  // A scan may thin out with distance, but it has no gap across which the distance grows this much.
  constexpr double kWidestJump = 4;
  const Box bulk = bulk_of(points);
  double reach = bulk.longer_side();
  if (!(reach > 0)) return {};
  const auto distance = [&](Index i) { return length(points[i] - bulk.middle()); };
  std::vector<Index> far = all_indices(points.size());
  std::erase_if(far, [&](Index i) { return !(distance(i) > reach); });
  std::ranges::sort(far, {}, distance);
  auto first = far.begin();
  while (first != far.end() && distance(*first) <= kWidestJump * reach) reach = distance(*first++);
  far.erase(far.begin(), first);
  std::ranges::sort(far);
  return far;
}

bool lie_on_a_line(std::span<const Point> points) {
  // Printing moves the points of a line off it by less than this share of its length.
  constexpr double kRounding = 1e-4;
  const Point end = std::ranges::max(points, {}, [&](Point p) { return length(p - points[0]); });
  const Point way = end - points[0];
  return std::ranges::all_of(points, [&](Point p) {
    return std::abs(cross(way, p - points[0])) <= kRounding * length(way) * length(way);
  });
}

std::optional<double> cell_for_lines(const Cloud& cloud) {
  // Within twice a distance there are four times as many points of an area, but twice as many of a
  // line. So the distance to the n-th neighbour tells lines from an area, at every scale.
  constexpr std::size_t kNeighbours = 8;
  constexpr double kWidestRatio = 1.7;
  constexpr std::size_t kFewestPoints = 50;
  std::optional<double> cell;
  for (Cloud thinned; (cell ? thinned : cloud).points.size() >= kFewestPoints;
       thinned = merged(cloud, *cell)) {
    const std::vector<Point>& points = (cell ? thinned : cloud).points;
    const Neighbours neighbours(points);
    std::vector<double> reaches;
    std::vector<double> ratios;
    for (const Index i : some_of(points.size())) {
      const std::vector<Neighbour> near = neighbours.nearest(points[i], 2 * kNeighbours + 1);
      reaches.push_back(near[kNeighbours].distance);
      ratios.push_back(near.back().distance / std::max(reaches.back(), 1e-300));
    }
    const double ratio = quantile(ratios, 0.5);
    if (ratio < kWidestRatio) return cell;
    cell = std::max(quantile(reaches, 0.5) / 2, std::numbers::sqrt2 * cell.value_or(0));
    if (!(*cell > 0)) break;
  }
  return std::nullopt;
}

}  // namespace bumpfit
