#include "core/losses/slope/loss.hpp"

#include "core/base/keys.hpp"
#include "core/geometry/subdivider.hpp"

namespace bumpfit {
namespace {

LossCheck check_slope(double bound, const Part& part) {
  LimitVerdict verdict(bound, Bound::kMax);
  verdict.mark_corners(part.top, [&](const Triangle& t, Index) { return part.top.slope(t); });
  return verdict.finish(part.top.steepest_slope());
}

struct SlopeSettings final : LimitSettings<Bound::kMax> {
  void declare(Keys& keys, LossSpec&) override {
    constexpr as::Number kSteepness{
        .reader = &Node::positive, .below = 90, .problem = "must be under 90 degrees"};
    keys("max", bound, kSteepness, "In degrees.", required("3"));
  }

  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    context.require_faces();
    const MovingSurface& surface = context.surface();
    const auto scale = static_cast<float>(1 / std::tan(bound * kRadiansPerDegree));
    std::vector<SlopeGauge> gauges;
    Subdivider(surface, kInfinity, 0).for_each_piece([&](Piece piece) {
      for (Slope<float>* slope : {&piece.facet.base, &piece.facet.to_second, &piece.facet.to_third})
        *slope = {scale * slope->x, scale * slope->y};
      gauges.push_back({piece.facet});
    });
    return {std::make_shared<SlopeLimit>(std::move(gauges), surface.moving_points,
                                         Stiffness{0, std::pow(scale * surface.displacement, 2)}),
            {},
            checked_by(check_slope)};
  }
};

}  // namespace

const LossType SlopeLimit::kType{"slope", "A limit on the steepest facet.",
                                 new_settings<SlopeSettings>, /*is_limit=*/true};

}  // namespace bumpfit
