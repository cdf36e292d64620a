#include "core/losses/bending.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

/// A triangle lower than this share of its longest edge has no meaningful curvature.
constexpr double kFlattest = 1e-4;

class ElementBuilder {
 public:
  ElementBuilder(std::span<const Point> points, std::span<const double> base,
                 std::span<const Triangle> triangles)
      : points_(points), base_(base) {
    for (Triangle t : triangles) {
      if (twice_area(points_, t) < 0) std::swap(t[1], t[2]);
      double longest = 0;
      for (int k = 0; k < 3; ++k) {
        longest = std::max(longest, length(points[t[k]] - points[t[(k + 1) % 3]]));
      }
      if (twice_area(points_, t) <= kFlattest * longest * longest) continue;
      triangles_.push_back(t);
      total_area_ += twice_area(points_, t) / 2;
    }
    by_vertex_ = group_by(3 * triangles_.size(), points.size(),
                          [&](std::size_t i) { return triangles_[i / 3][i % 3]; });
  }

  /// `scale_of` gets a triangle's share of the area.
  template <class Scale>
  [[nodiscard]] std::vector<BendingElement> elements(const Scale& scale_of) const {
    std::vector<BendingElement> result;
    result.reserve(triangles_.size());
    for (const Triangle& t : triangles_)
      result.push_back(element(t, scale_of(twice_area(points_, t) / 2 / total_area_)));
    // Points are in tile order, so this keeps the kernels' reads close together.
    std::ranges::stable_sort(result, {}, [](const BendingElement& e) { return e.vertex[0]; });
    return result;
  }

 private:
  /// Returns the third corner of the triangle that has the edge from -> to.
  [[nodiscard]] std::optional<Index> far_corner(Index from, Index to) const {
    for (Index k = by_vertex_.first[from]; k < by_vertex_.first[from + 1]; ++k) {
      const Index corner = by_vertex_.places[k];
      const Triangle& t = triangles_[corner / 3];
      if (t[(corner + 1) % 3] == to) return t[(corner + 2) % 3];
    }
    return std::nullopt;
  }

  [[nodiscard]] BendingElement element(const Triangle& t, double scale) const {
    BendingElement e{{t[0], t[1], t[2], t[0], t[0], t[0]}, {}, {}};
    const double twice = twice_area(points_, t);

    std::array<std::array<double, BendingElement::kVertices>, BendingElement::kCurvatures> rows{};
    for (int apex = 0; apex < 3; ++apex) {
      const Index from = t[(apex + 1) % 3];
      const Index to = t[(apex + 2) % 3];
      const std::optional<Index> far = far_corner(to, from);
      if (!far) continue;
      e.vertex[3 + apex] = *far;
      // The kink is the far corner's height above this triangle's plane, over its distance from
      // the edge. Half of it, times the edge's length and over the area, is this triangle's.
      const Point edge = points_[to] - points_[from];
      const double factor = scale / (twice * twice_area(points_, {to, from, *far}));
      const std::array<double, 3> across = {edge.y * edge.y, -std::numbers::sqrt2 * edge.x * edge.y,
                                            edge.x * edge.x};
      for (int c = 0; c < BendingElement::kCurvatures; ++c) {
        rows[c][3 + apex] += factor * across[c];
        for (int k = 0; k < 3; ++k) {
          const double barycentric =
              twice_area(points_, {*far, t[(k + 1) % 3], t[(k + 2) % 3]}) / twice;
          rows[c][k] -= factor * across[c] * barycentric;
        }
      }
    }
    for (int c = 0; c < BendingElement::kCurvatures; ++c) {
      double base = 0;
      for (int k = 1; k < BendingElement::kVertices; ++k) {
        e.weight[c][k - 1] = static_cast<float>(rows[c][k]);
        base += rows[c][k] * (base_[e.vertex[k]] - base_[t[0]]);
      }
      e.base[c] = static_cast<float>(base);
    }
    return e;
  }

  std::span<const Point> points_;
  std::span<const double> base_;
  std::vector<Triangle> triangles_;  ///< They run counter-clockwise.
  double total_area_ = 0;
  Groups by_vertex_;
};

}  // namespace

std::vector<BendingElement> bending_elements(std::span<const Point> points,
                                             std::span<const double> base,
                                             std::span<const Triangle> triangles,
                                             const std::function<double(double)>& scale_of) {
  return ElementBuilder(points, base, triangles).elements(scale_of);
}

}  // namespace bumpfit
