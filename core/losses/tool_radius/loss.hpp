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

  [[nodiscard]] const auto& vertices() const { return element.vertex; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(View<const T> rise) const {
    const auto [xx, xy, yy] = element.curvatures(rise);
    if (is_chord) {
      const T along = 1 + xy * xy;
      const T whole = along + yy * yy;
      const T factor = 1 / (along * square_root(whole));
      const T value = xx * factor;
      return {value, element.pull_back<T>(
                         {factor, -value * xy * (2 / along + 1 / whole), -value * yy / whole})};
    }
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
  /// The ball counts as reaching a place if it leaves less than this share of its radius there.
  static constexpr double kDepthShare = 5e-4;

  /// It has gauges only where the surface moves all around.
  static std::shared_ptr<const ToolRadiusLimit> make(double radius, const MovingSurface& surface,
                                                     bool has_creases);
  static std::shared_ptr<const Loss> make(double radius, const LossContext& context);
  [[nodiscard]] LossCheck check(const Part& part, Notes&) const override;
  [[nodiscard]] std::vector<Instruction> instructions(double, Axis,
                                                      const std::string& units) const override;
};

}  // namespace bumpfit
