// A limit on the radius of the top's hollows, so that a ball cutter fits into them.
#pragma once

#include "core/losses/tool_radius/chords.hpp"
#include "core/losses/tool_radius/hollows.hpp"

namespace bumpfit {

/// A surface with creases has chords, and any other has `hollows` instead.
struct ToolRadiusLimit final : GaugeLimit<ChordGauge> {
  static const LossType kType;

  Hollows hollows;
  double cushion = 0;  ///< See LimitForm. Chords have none.

  ToolRadiusLimit(std::vector<ChordGauge> chords, Hollows smooth, std::size_t moving_points,
                  Stiffness of_readings)
      : GaugeLimit(std::move(chords), moving_points, of_readings), hollows(std::move(smooth)) {}

  template <class Exec, class Real>
  struct Operator {
    Exec& exec;
    const ToolRadiusLimit& loss;
    double weight;
    Mirror<Exec, ChordGauge> chords{exec, loss.gauges};
    Mirror<Exec, HollowGauge> hollows{exec, loss.hollows.gauges};
    Mirror<Exec, RestingPoint> resting{exec, loss.hollows.points};
    LimitPenalty<Exec, 1> penalty{exec, loss.points, weight};
    LossForm form{};

    void set_form(LossForm given) { form = given; }

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      if (const std::size_t count = loss.gauges.size(); count > 0) {
        return penalty.evaluate({count, form.relaxation}, chords.view(), count, displacement,
                                gradient, value);
      }
      const LimitForm limit(loss.hollows.gauges.size(), form.relaxation, loss.cushion);
      const std::size_t count = loss.hollows.count_for(form.feature_size);
      const HollowSurface<Real> surface{resting.view(), displacement,
                                        static_cast<Real>(loss.hollows.height_unit),
                                        static_cast<Real>(loss.hollows.scale)};
      const View<const HollowGauge> all = hollows.view().first(count);
      if constexpr (Exec::kIsHost && std::is_same_v<Real, float>) {
        const std::vector<HollowGauge> few = gauges_that_reach(limit.least_reading(), all, surface);
        penalty.evaluate(limit, view_of(few), count, surface, gradient, value);
      } else {
        penalty.evaluate(limit, all, count, surface, gradient, value);
      }
    }
  };
};

}  // namespace bumpfit
