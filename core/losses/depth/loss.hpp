// A limit on the top's height from peak to valley.
#pragma once

#include "core/losses/gauge_limit.hpp"

namespace bumpfit {

struct DepthGauge {
  static constexpr std::size_t kCorners = 1;
  static constexpr std::size_t kSides = 2;

  Index point;
  float base, per_displacement;

  [[nodiscard]] BUMPFIT_INLINE std::array<Index, 1> vertices() const { return {point}; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(View<const T> displacement) const {
    return {base + (point == MovingSurface::kStill ? T(0) : per_displacement * displacement[point]),
            {per_displacement}};
  }
};

/// Returns gauges that read heights in units of `depth`. An underside counts as one more point.
/// Without faces there is one for every point.
std::vector<DepthGauge> depth_gauges(double depth, const MovingSurface& surface,
                                     std::optional<double> underside = {});

struct DepthLimit final : GaugeLimit<DepthGauge> {
  static const LossType kType;
  using GaugeLimit::GaugeLimit;
};

}  // namespace bumpfit
