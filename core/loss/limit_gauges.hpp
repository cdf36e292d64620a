// What the limits on a surface measure. A gauge is one place of measurement, with
//   kType, kCorners, vertex(k)
//   kSides      the number of maxima whose sum is limited; the second is of the negated reading
//   read(rise)  its reading, as a share of the limit, and the gradient at its corners
#pragma once

#include <string_view>

#include "core/loss/smoothness_loss.hpp"
#include "core/math/facet.hpp"

namespace bumpfit {

template <class T, std::size_t kCorners>
struct Reading {
  T value;
  std::array<T, kCorners> gradient;
};

struct SlopeGauge {
  static constexpr std::string_view kType = "slope";
  static constexpr std::size_t kCorners = 3;
  static constexpr std::size_t kSides = 1;

  Facet facet;  ///< its slope is over the steepest allowed

  [[nodiscard]] Index vertex(std::size_t k) const { return facet.corner[k]; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(View<const T> rise) const {
    const Slope<T> s = facet.slope(facet.rises<T>(rise));
    const T size = square_root(s.x * s.x + s.y * s.y + T(1e-12));
    return {size, facet.pull_back(Slope<T>{s.x / size, s.y / size}, {0, 0, 0})};
  }
};

struct DepthGauge {
  static constexpr std::string_view kType = "depth";
  static constexpr std::size_t kCorners = 1;
  static constexpr std::size_t kSides = 2;

  Index point;
  float base, per_rise;

  [[nodiscard]] Index vertex(std::size_t) const { return point; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(View<const T> rise) const {
    return {base + (point == Facet::kStill ? T(0) : per_rise * rise[point]), {per_rise}};
  }
};

/// The larger eigenvalue of the second derivatives. On a slope it overstates the curvature.
struct HollowGauge {
  static constexpr std::string_view kType = "tool_radius";
  static constexpr std::size_t kCorners = BendingElement::kVertices;
  static constexpr std::size_t kSides = 1;

  BendingElement element;

  [[nodiscard]] Index vertex(std::size_t k) const { return element.vertex[k]; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(View<const T> rise) const {
    const auto [xx, xy, yy] = element.curvatures(rise);
    const T half_gap = (xx - yy) / 2;
    const T spread = square_root(half_gap * half_gap + xy * xy / 2 + T(1e-12));
    const T lean = half_gap / spread;
    return {(xx + yy) / 2 + spread,
            element.pull_back<T>({(1 + lean) / 2, xy / (2 * spread), (1 - lean) / 2})};
  }
};

}  // namespace bumpfit
