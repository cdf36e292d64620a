// A limit on the radius of the top's hollows, so that a ball cutter fits into them.
#pragma once

#include "core/losses/bending.hpp"
#include "core/losses/gauge_limit.hpp"

namespace bumpfit {

/// It reads the larger eigenvalue of the second derivatives, which on a slope overstates the
/// curvature.
struct HollowGauge {
  static constexpr std::size_t kCorners = BendingElement::kVertices;
  static constexpr std::size_t kSides = 1;

  BendingElement element;

  [[nodiscard]] const auto& vertices() const { return element.vertex; }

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

struct ToolRadiusLimit final : GaugeLimit<HollowGauge> {
  static const LossType kType;
  static constexpr bool kIsUpper = false;

  using GaugeLimit::GaugeLimit;
  /// It has gauges only on faces that move and have three neighbours that do.
  static std::shared_ptr<const ToolRadiusLimit> make(double radius, const MovingSurface& surface);
  static std::shared_ptr<const Loss> make(double radius, const LossContext& context);
  [[nodiscard]] LossCheck check(const Part& part, Notes&) const override;
};

}  // namespace bumpfit
