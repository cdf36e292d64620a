// A limit on the radius of the top's hollows, so that a ball cutter fits into them.
#pragma once

#include "core/losses/bending.hpp"
#include "core/losses/gauge_limit.hpp"

namespace bumpfit {

/// On a smooth surface it reads the larger eigenvalue of the second derivatives, which on a slope
/// overstates the curvature. Near a crease that eigenvalue is meaningless, so a chord reads the
/// curvature along one line instead. Its three sums are the second derivative along that line, and
/// the slopes along and across it.
struct HollowGauge {
  static constexpr std::size_t kCorners = BendingElement::kVertices;
  static constexpr std::size_t kSides = 1;

  BendingElement element;
  bool is_chord = false;
  /// At displacement 0 the slopes on either side of a chord are this far from their mean.
  float base_kink = 0;

  [[nodiscard]] const auto& vertices() const { return element.vertex; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(View<const T> displacement) const {
    const auto [xx, xy, yy] = element.curvatures(displacement);
    if (is_chord) {
      // On a convex edge the ball may lean either way, so the steeper side counts.
      const auto across = [&](int side) {
        return element.weight[2][3] *
               (displacement[element.vertex[4 + side]] - displacement[element.vertex[0]]);
      };
      const T kink = base_kink + across(0) + across(1);
      const T steeper = absolute(yy) + absolute(kink);
      const T along = 1 + xy * xy;
      const T whole = along + steeper * steeper;
      const T factor = 1 / (along * square_root(whole));
      const T value = xx * factor;
      const T by_steeper = -value * steeper / whole;
      Reading<T, kCorners> reading{
          value, element.pull_back<T>({factor, -value * xy * (2 / along + 1 / whole),
                                       yy < 0 ? -by_steeper : by_steeper})};
      const T by_side = (kink < 0 ? -by_steeper : by_steeper) * element.weight[2][3];
      reading.gradient[0] -= 2 * by_side;
      reading.gradient[4] += by_side;
      reading.gradient[5] += by_side;
      return reading;
    }
    const T half_gap = (xx - yy) / 2;
    const T spread = square_root(half_gap * half_gap + xy * xy / 2 + T(1e-12));
    const T lean = half_gap / spread;
    return {(xx + yy) / 2 + spread,
            element.pull_back<T>({(1 + lean) / 2, xy / (2 * spread), (1 - lean) / 2})};
  }
};

/// Returns four chords through each point, which reach about `reach` each way. Each compares its
/// middle's height with its ends'. Heights are (base + displacement) * unit.
std::vector<HollowGauge> chord_gauges(std::span<const Point> points, std::span<const double> base,
                                      double unit, double reach, double radius);

struct ToolRadiusLimit final : GaugeLimit<HollowGauge> {
  static const LossType kType;
  using GaugeLimit::GaugeLimit;
};

}  // namespace bumpfit
