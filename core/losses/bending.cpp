#include "core/losses/bending.hpp"

#include <algorithm>
#include <numbers>

#include "core/base/groups.hpp"
#include "core/geometry/surface.hpp"

namespace bumpfit {
namespace {

BendingElement element_of(std::span<const Point> points, std::span<const double> base,
                          const Triangle& t, const Triangle& beyond, double scale) {
  BendingElement e{{t[0], t[1], t[2], t[0], t[0], t[0]}, {}, {}};
  const double twice = twice_area(points, t);

  std::array<std::array<double, BendingElement::kVertices>, BendingElement::kCurvatures> rows{};
  for (int apex = 0; apex < 3; ++apex) {
    const Index from = t[(apex + 1) % 3];
    const Index to = t[(apex + 2) % 3];
    const Index far = beyond[(apex + 1) % 3];
    if (far == kNoIndex) continue;
    e.vertex[3 + apex] = far;
    // The kink is the far corner's height above this triangle's plane, over its distance from
    // the edge. Half of it, times the edge's length and over the area, is this triangle's.
    const Point edge = points[to] - points[from];
    const double factor = scale / (twice * twice_area(points, {to, from, far}));
    const std::array<double, 3> across = {edge.y * edge.y, -std::numbers::sqrt2 * edge.x * edge.y,
                                          edge.x * edge.x};
    for (int c = 0; c < BendingElement::kCurvatures; ++c) {
      rows[c][3 + apex] += factor * across[c];
      for (int k = 0; k < 3; ++k) {
        const double barycentric =
            twice_area(points, {far, t[(k + 1) % 3], t[(k + 2) % 3]}) / twice;
        rows[c][k] -= factor * across[c] * barycentric;
      }
    }
  }
  for (int c = 0; c < BendingElement::kCurvatures; ++c) {
    double at_rest = 0;
    for (int k = 1; k < BendingElement::kVertices; ++k) {
      e.weight[c][k - 1] = static_cast<float>(rows[c][k]);
      at_rest += rows[c][k] * (base[e.vertex[k]] - base[t[0]]);
    }
    e.base[c] = static_cast<float>(at_rest);
  }
  return e;
}

}  // namespace

std::vector<BendingElement> bending_elements(std::span<const Point> points,
                                             std::span<const double> base,
                                             std::span<const Triangle> triangles,
                                             const std::function<double(double)>& scale_of) {
  std::vector<Triangle> kept;  // They run counter-clockwise.
  double area = 0;
  for (Triangle t : triangles) {
    if (twice_area(points, t) < 0) std::swap(t[1], t[2]);
    if (!has_curvature(points[t[1]] - points[t[0]], points[t[2]] - points[t[0]])) continue;
    kept.push_back(t);
    area += twice_area(points, t) / 2;
  }
  const std::vector<Triangle> beyond = far_corners(kept, points.size());
  std::vector<BendingElement> elements = by_index(kept.size(), [&](Index i) {
    return element_of(points, base, kept[i], beyond[i],
                      scale_of(twice_area(points, kept[i]) / 2 / area));
  });
  // Points are in tile order, so this keeps the kernels' reads close together.
  std::ranges::stable_sort(elements, {}, [](const BendingElement& e) { return e.vertex[0]; });
  return elements;
}

}  // namespace bumpfit
