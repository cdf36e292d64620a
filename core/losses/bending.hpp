// The second derivatives of a triangle mesh. They come from the kinks across each triangle's edges
// (Grinspun, Gingold, Reisman and Zorin, 2006), and the rim is free.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "core/base/point.hpp"
#include "core/base/view.hpp"

namespace bumpfit {

/// A triangle and the far corners of its three neighbours. Its three curvatures (xx, xy and yy,
/// scaled so that their squares sum to its energy) are linear in those six heights.
struct BendingElement {
  static constexpr int kVertices = 6;
  static constexpr int kCurvatures = 3;

  std::array<Index, kVertices> vertex;
  std::array<float, kCurvatures> base;  ///< The surface has these at displacement 0.
  /// These multiply displacement[vertex[k + 1]] - displacement[vertex[0]].
  std::array<std::array<float, kVertices - 1>, kCurvatures> weight;

  [[nodiscard]] const auto& vertices() const { return vertex; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE std::array<T, kCurvatures> curvatures(
      View<const T> displacement) const {
    std::array<T, kCurvatures> sums = {base[0], base[1], base[2]};
    const T first = displacement[vertex[0]];
    for (int k = 1; k < kVertices; ++k) {
      const T step = displacement[vertex[k]] - first;
      for (int c = 0; c < kCurvatures; ++c) sums[c] += weight[c][k - 1] * step;
    }
    return sums;
  }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE std::array<T, kVertices> pull_back(
      const std::array<T, kCurvatures>& upstream) const {
    std::array<T, kVertices> by_corner{};
    for (int k = 1; k < kVertices; ++k) {
      for (int c = 0; c < kCurvatures; ++c) by_corner[k] += upstream[c] * weight[c][k - 1];
      by_corner[0] -= by_corner[k];
    }
    return by_corner;
  }
};

/// Returns false for the triangle between these two sides if it is too nearly edge-on.
inline bool has_curvature(Point a, Point b) {
  // A triangle lower than this share of its longest edge has no meaningful curvature.
  constexpr double kFlattest = 1e-4;
  return absolute(cross(a, b)) > kFlattest * std::max({dot(a, a), dot(b, b), dot(a - b, a - b)});
}

/// Returns an element for each triangle that is not edge-on. Its curvatures are h_xx, sqrt(2) h_xy
/// and h_yy of h = base + displacement, times scale_of(the triangle's share of the area).
std::vector<BendingElement> bending_elements(std::span<const Point> points,
                                             std::span<const double> base,
                                             std::span<const Triangle> triangles,
                                             const std::function<double(double)>& scale_of);

}  // namespace bumpfit
