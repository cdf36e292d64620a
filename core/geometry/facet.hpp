// A flat triangle, or a part of one, whose slope is linear in its corners' displacements.
#pragma once

#include <array>

#include "core/base/view.hpp"

namespace bumpfit {

template <class T>
struct Slope {
  T x, y;
};

template <class F>
struct FacetOf {
  static constexpr Index kStill = ~Index{0};  ///< It marks a corner that does not move.

  std::array<Index, 3> corner;
  Slope<F> base;       ///< This is the slope at displacement 0.
  Slope<F> to_second;  ///< It is added for each unit by which corner 1 rises above corner 0.
  Slope<F> to_third;
  F share;  ///< This is its part of the area seen from above, or of the light.

  [[nodiscard]] const auto& vertices() const { return corner; }

  template <class T, class Displacements>
  [[nodiscard]] BUMPFIT_INLINE std::array<T, 3> displacements(Displacements displacement) const {
    const auto at = [&](Index vertex) { return vertex == kStill ? T(0) : displacement[vertex]; };
    const T first = at(corner[0]);
    return {first, at(corner[1]) - first, at(corner[2]) - first};
  }

  /// Takes what displacements() gives: the first displacement, and the others above it.
  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Slope<T> slope(const std::array<T, 3>& h) const {
    return {base.x + to_second.x * h[1] + to_third.x * h[2],
            base.y + to_second.y * h[1] + to_third.y * h[2]};
  }

  /// Returns the gradient at the corners. `direct` is the part of the gradient of displacements()
  /// that does not pass through the slope.
  template <class T>
  [[nodiscard]] BUMPFIT_INLINE std::array<T, 3> pull_back(Slope<T> upstream,
                                                          const std::array<T, 3>& direct) const {
    const T second = direct[1] + to_second.x * upstream.x + to_second.y * upstream.y;
    const T third = direct[2] + to_third.x * upstream.x + to_third.y * upstream.y;
    return {direct[0] - second - third, second, third};
  }
};

using Facet = FacetOf<float>;

template <class T, std::size_t kCorners>
BUMPFIT_INLINE void store_corners(View<T> corners, std::size_t element,
                                  const std::array<T, kCorners>& values) {
  for (std::size_t k = 0; k < kCorners; ++k) corners.set(kCorners * element + k, values[k]);
}

}  // namespace bumpfit
