// A limit on the slope of the top, in degrees.
#pragma once

#include "core/geometry/facet.hpp"
#include "core/losses/gauge_limit.hpp"

namespace bumpfit {

struct SlopeGauge {
  static constexpr std::size_t kCorners = 3;
  static constexpr std::size_t kSides = 1;

  Facet facet;  ///< Its slope is a share of the steepest allowed.

  [[nodiscard]] BUMPFIT_INLINE const auto& vertices() const { return facet.corner; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(View<const T> displacement) const {
    const Slope<T> s = facet.slope(facet.displacements<T>(displacement));
    const T size = square_root(s.x * s.x + s.y * s.y + T(1e-12));
    return {size, facet.pull_back(Slope<T>{s.x / size, s.y / size}, {0, 0, 0})};
  }
};

struct SlopeLimit final : GaugeLimit<SlopeGauge> {
  static const LossType kType;
  using GaugeLimit::GaugeLimit;
};

}  // namespace bumpfit
