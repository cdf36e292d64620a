#include "core/geometry/ball.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/geometry/plane_fit.hpp"

namespace bumpfit {
namespace {

constexpr std::size_t kLeafPoints = 24;

/// Keeps the part of a convex polygon where dot(normal, point) <= limit.
void clip(std::vector<Point>& polygon, Point normal, double limit) {
  std::vector<Point> kept;
  for (std::size_t k = 0; k < polygon.size(); ++k) {
    const Point from = polygon[k];
    const Point to = polygon[(k + 1) % polygon.size()];
    const double before = dot(normal, from) - limit;
    const double after = dot(normal, to) - limit;
    if (before <= 0) kept.push_back(from);
    if (before * after < 0) kept.push_back(from + before / (before - after) * (to - from));
  }
  polygon = std::move(kept);
}

Point nearest_on_outline(const std::vector<Point>& polygon, Point to) {
  Point best = polygon[0];
  for (std::size_t k = 0; k < polygon.size(); ++k) {
    const Point edge = polygon[(k + 1) % polygon.size()] - polygon[k];
    const double share = dot(to - polygon[k], edge) / std::max(dot(edge, edge), 1e-300);
    const Point p = polygon[k] + std::clamp(share, 0.0, 1.0) * edge;
    if (length(p - to) < length(best - to)) best = p;
  }
  return best;
}

/// Returns the first number in start, start * factor, ... for which `missed` leaves no vertex. A
/// few vertices at a time bring it near, so that all are tried only once or twice.
template <class Missed>
double first_that_suits(std::vector<Index> open, double start, double factor,
                        const Missed& missed) {
  constexpr std::size_t kFew = 256;
  // This many factors of half a percent span any range of lengths.
  constexpr int kMostRungs = 4096;
  int rung = 0;
  const auto at = [&](int k) { return start * std::pow(factor, k); };
  while (!open.empty() && rung < kMostRungs) {
    std::vector<Index> few;
    for (std::size_t k = 0; k < open.size(); k += open.size() / kFew + 1) few.push_back(open[k]);
    few = missed(few, at(rung));
    for (int enough = kMostRungs; !few.empty() && rung < enough;) {
      const int middle = (rung + enough) / 2;
      std::vector<Index> left = missed(few, at(middle));
      if (left.empty()) {
        enough = middle;
      } else {
        few = std::move(left);
        rung = middle + 1;
      }
    }
    open = missed(open, at(rung));
  }
  return at(rung);
}

/// The searches for a radius and for a depth end within this factor.
constexpr double kRung = 1.005;

}  // namespace

BallProbe::Bounds::Bounds(std::span<const Vec3> points) : axes(), middle(), half() {
  // This many of the points tell how they lean.
  constexpr std::size_t kFitted = 32;
  PlaneFit fit;
  for (std::size_t i = 0; i < points.size(); i += points.size() / kFitted + 1) {
    const Vec3 p = points[i] - points[0];
    fit.add({p[0], p[1]}, p[2]);
  }
  const Point slope = fit.slope();
  axes[0] = unit({1, 0, slope.x});
  axes[2] = unit({-slope.x, -slope.y, 1});
  axes[1] = cross(axes[2], axes[0]);
  for (std::size_t k = 0; k < axes.size(); ++k) {
    Range range = kEmptyRange;
    for (const Vec3& p : points) range.include(dot(p, axes[k]));
    middle[k] = (range.low + range.high) / 2;
    half[k] = range.size() / 2;
  }
}

double BallProbe::Bounds::squared_distance(const Vec3& to) const {
  // Half of x + |x| is the larger of x and 0, without a branch.
  double sum = 0;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const double beyond = std::abs(dot(to, axes[k]) - middle[k]) - half[k];
    sum += beyond * (beyond + std::abs(beyond));
  }
  return sum / 2;
}

BallProbe::BallProbe(const Surface& surface) : surface_(surface), normals_(surface.points.size()) {
  for (const Triangle& t : surface.triangles) {
    const Vec3 normal = surface.normal(t);
    for (const Index corner : t) normals_[corner] = normals_[corner] + normal;
  }
  for (Index i = 0; i < normals_.size(); ++i) {
    if (!(normals_[i][2] > 0)) continue;
    vertices_.push_back(i);
    points_.push_back({surface.points[i].x, surface.points[i].y, surface.heights[i]});
  }
  nodes_.resize(2 * std::bit_ceil(points_.size() / kLeafPoints + 1));
  if (!points_.empty()) build(1, 0, points_.size());
}

void BallProbe::build(std::size_t node, std::size_t first, std::size_t end) {
  const std::span<Vec3> own = std::span(points_).subspan(first, end - first);
  nodes_[node] = Bounds(own);
  if (own.size() <= kLeafPoints) return;
  Box box;
  for (const Vec3& p : own) box.include({p[0], p[1]});
  const std::size_t axis = box.size().x > box.size().y ? 0 : 1;
  const std::size_t middle = first + own.size() / 2;
  std::ranges::nth_element(own, own.begin() + std::ssize(own) / 2, {},
                           [&](const Vec3& p) { return p[axis]; });
  parallel_invoke([&] { build(2 * node, first, middle); },
                  [&] { build(2 * node + 1, middle, end); });
}

void BallProbe::find_nearest(const Vec3& to, std::size_t node, std::size_t first, std::size_t end,
                             double& squared, const Vec3*& found) const {
  if (end - first <= kLeafPoints) {
    for (std::size_t i = first; i < end; ++i) {
      const double own = dot(points_[i] - to, points_[i] - to);
      if (own < squared) found = &points_[i];
      squared = std::min(squared, own);
    }
    return;
  }
  const std::array<double, 2> ways = {nodes_[2 * node].squared_distance(to),
                                      nodes_[2 * node + 1].squared_distance(to)};
  const std::array<std::size_t, 3> ends = {first, first + (end - first) / 2, end};
  const std::size_t nearer = ways[1] < ways[0] ? 1 : 0;
  for (const std::size_t k : {nearer, 1 - nearer}) {
    if (ways[k] < squared) find_nearest(to, 2 * node + k, ends[k], ends[k + 1], squared, found);
  }
}

/// The ball touches the point `depth` above the vertex, and leans from there. Each point that is
/// found inside it rules out a half plane of leanings, until one is free or none is left.
bool BallProbe::reaches(Index vertex, double radius, double depth) const {
  // This is the tangent of the farthest leaning, which is 87 degrees.
  constexpr double kFarthest = 20;
  constexpr int kMostTries = 40;
  // A cut takes this share of the depth, so that the next leaning clears the point for certain.
  constexpr double kCutShare = 0.98;
  const Vec3 foot{surface_.points[vertex].x, surface_.points[vertex].y, surface_.heights[vertex]};
  const Vec3& normal = normals_[vertex];
  Point lean = 1 / normal[2] * Point{normal[0], normal[1]};
  std::vector<Point> leanings;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const double stretch = std::sqrt(1 + dot(lean, lean));
    const Vec3 center = foot + Vec3{0, 0, depth} + radius / stretch * Vec3{lean.x, lean.y, 1};
    double squared = radius * radius;
    const Vec3* inside = nullptr;
    find_nearest(center, 1, 0, points_.size(), squared, inside);
    if (inside == nullptr) return true;
    if (tries == 0)
      leanings = {{-kFarthest, -kFarthest},
                  {kFarthest, -kFarthest},
                  {kFarthest, kFarthest},
                  {-kFarthest, kFarthest}};
    const Vec3 way = *inside - foot - Vec3{0, 0, kCutShare * depth};
    const double room = dot(way, way) / (2 * radius * stretch);
    clip(leanings, Point{way[0], way[1]} - room * lean, room - way[2]);
    if (leanings.empty()) return false;
    lean = nearest_on_outline(leanings, lean);
  }
  return false;
}

std::vector<Index> BallProbe::missed(std::span<const Index> vertices, double radius,
                                     double depth) const {
  std::vector<Index> result(vertices.begin(), vertices.end());
  parallel_for(result.size(), [&](std::size_t k) {
    if (reaches(result[k], radius, depth)) result[k] = kNoIndex;
  });
  std::erase(result, kNoIndex);
  return result;
}

double BallProbe::largest_radius(std::span<const Index> vertices, double depth, double most) const {
  const double radius = first_that_suits(
      {vertices.begin(), vertices.end()}, most, 1 / kRung,
      [&](std::span<const Index> open, double tried) { return missed(open, tried, depth); });
  return radius < most ? radius : kInfinity;
}

double BallProbe::deepest_rest(std::span<const Index> vertices, double radius, double least) const {
  const double depth = first_that_suits(
      {vertices.begin(), vertices.end()}, least, kRung,
      [&](std::span<const Index> open, double tried) { return missed(open, radius, tried); });
  return depth > least ? depth : 0;
}

}  // namespace bumpfit
