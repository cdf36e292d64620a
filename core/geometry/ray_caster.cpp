#include "core/geometry/ray_caster.hpp"

#include <algorithm>

namespace bumpfit {
namespace {

/// A ray that passes this share of a triangle's size outside it still hits, so that none slips
/// through an edge or past a rim.
constexpr double kEdgeSlack = 1e-3;

/// This is the test of Moeller and Trumbore (1997). It returns NaN for a miss.
double hit_distance(const Vec3& origin, const Vec3& direction, const std::array<Vec3, 3>& corners,
                    double side) {
  const Vec3 a = corners[1] - corners[0];
  const Vec3 b = corners[2] - corners[0];
  const Vec3 p = cross(direction, b);
  const double facing = dot(a, p);
  if ((facing > 0) != (side > 0)) return NAN;
  const Vec3 q = cross(origin - corners[0], a);
  const double u = dot(origin - corners[0], p) / facing;
  const double v = dot(direction, q) / facing;
  return u >= -kEdgeSlack && v >= -kEdgeSlack && u + v <= 1 + kEdgeSlack ? dot(b, q) / facing : NAN;
}

}  // namespace

RayCaster::RayCaster(std::span<const Vec3> positions, std::vector<Triangle> triangles)
    : positions_(positions), triangles_(std::move(triangles)) {
  if (!triangles_.empty()) build(0, static_cast<Index>(triangles_.size()));
}

void RayCaster::build(Index first, Index end) {
  constexpr Index kLeafSize = 8;
  Node node{{kEmptyRange, kEmptyRange, kEmptyRange}, first, end};
  for (Index t = first; t < end; ++t) {
    for (const Index corner : triangles_[t]) {
      for (std::size_t k = 0; k < 3; ++k) node.box[k].include(positions_[corner][k]);
    }
  }
  const auto axis = static_cast<std::size_t>(std::ranges::max_element(node.box, {}, &Range::size) -
                                             node.box.begin());
  const double margin = kEdgeSlack * node.box[axis].size();
  for (Range& range : node.box) range = {range.low - margin, range.high + margin};
  const std::size_t own = nodes_.size();
  nodes_.push_back(node);
  if (end - first <= kLeafSize) return;
  const Index middle = first + (end - first) / 2;
  std::ranges::nth_element(triangles_.begin() + first, triangles_.begin() + middle,
                           triangles_.begin() + end, {}, [&](const Triangle& t) {
                             return positions_[t[0]][axis] + positions_[t[1]][axis] +
                                    positions_[t[2]][axis];
                           });
  build(first, middle);
  nodes_[own].second_child = static_cast<Index>(nodes_.size());
  build(middle, end);
}

double RayCaster::cast(const Vec3& origin, const Vec3& direction, Range span, double side) const {
  const auto hit = [&](const Triangle& t) {
    return hit_distance(origin, direction, {positions_[t[0]], positions_[t[1]], positions_[t[2]]},
                        side);
  };
  return nearest(origin, direction, span, std::cref(hit));
}

double RayCaster::nearest(const Vec3& origin, const Vec3& direction, Range span,
                          const std::function<double(const Triangle&)>& hit) const {
  double least = kInfinity;
  // The tree is balanced, so its depth is less than the bits of an index.
  std::array<Index, 8 * sizeof(Index)> stack{};
  for (std::size_t size = nodes_.empty() ? 0 : 1; size > 0;) {
    const Index own = stack[--size];
    const Node& node = nodes_[own];
    Range inside{span.low, std::min(span.high, least)};
    for (std::size_t k = 0; k < 3; ++k) {
      const double a = (node.box[k].low - origin[k]) / direction[k];
      const double b = (node.box[k].high - origin[k]) / direction[k];
      inside = {std::max(inside.low, std::min(a, b)), std::min(inside.high, std::max(a, b))};
    }
    if (!(inside.low <= inside.high && inside.low < kInfinity)) continue;
    if (node.second_child != 0) {
      stack[size++] = node.second_child;
      stack[size++] = own + 1;
      continue;
    }
    for (Index k = node.first; k < node.end; ++k) {
      const double distance = hit(triangles_[k]);
      if (distance >= span.low && distance <= span.high) least = std::min(least, distance);
    }
  }
  return least;
}

}  // namespace bumpfit
