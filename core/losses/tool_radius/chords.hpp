// Gauges of curvature that a convex crease cannot mislead.
#pragma once

#include "core/losses/bending.hpp"
#include "core/losses/gauge_limit.hpp"

namespace bumpfit {

/// It reads the curvature along one line. Its three sums are the second derivative along that line,
/// and the slopes along and across it.
struct ChordGauge {
  static constexpr std::size_t kCorners = BendingElement::kVertices;
  static constexpr std::size_t kSides = 1;

  BendingElement element;
  /// At displacement 0 the slopes on either side of the chord are this far from their mean.
  float base_kink = 0;

  [[nodiscard]] BUMPFIT_INLINE const auto& vertices() const { return element.vertex; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(View<const T> displacement) const {
    const auto [xx, xy, yy] = element.curvatures(displacement);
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
};

/// Returns four chords through each moving point, which reach about `reach` each way. Each compares
/// its middle's height with its ends'.
std::vector<ChordGauge> chord_gauges(const MovingSurface& surface, double reach, double radius);

}  // namespace bumpfit
