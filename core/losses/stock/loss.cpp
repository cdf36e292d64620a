#include "core/losses/stock/loss.hpp"

#include <fmt/format.h>

namespace bumpfit {
namespace {

/// Returns gauges that hold the top within a band of this width around a height. Each point is read
/// again as mirrored there, so the range of the readings is twice that of the farthest point.
std::vector<DepthGauge> band_gauges(double middle, double width, const MovingSurface& surface) {
  const double shift = (std::ranges::max(surface.heights) - middle) / width;
  std::vector<DepthGauge> gauges;
  for (const DepthGauge& gauge : depth_gauges(width, surface)) {
    const auto base = static_cast<float>(gauge.base + shift);
    gauges.insert(gauges.end(), {{gauge.point, base, gauge.per_displacement},
                                 {gauge.point, -base, -gauge.per_displacement}});
  }
  return gauges;
}

LossCheck check_stock(double bound, const Part& part) {
  LimitVerdict verdict(bound, Bound::kMax, 0);
  verdict.mark_corners(part.top, [&](const Triangle&, Index vertex) {
    return part.top.heights[vertex] - part.underside;
  });
  return verdict.finish(part.top.height_range().high - part.underside);
}

struct StockSettings final : LimitSettings<Bound::kMax> {
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    // The penalty yields by up to 2% and stock does not, so the optimizer aims at this share.
    constexpr double kAimedShare = 0.97;
    context.require_faces();
    const MovingSurface& surface = context.surface();
    const std::optional<double> underside = context.fixed_underside   ? context.fixed_underside
                                            : context.solid_thickness ? std::nullopt
                                                                      : surface.underside;
    if (!underside && !context.solid_thickness)
      context.fail("", R"(a sheet has no underside; add "export": {"solid": {"thickness": 3}})");
    if (context.solid_thickness >= bound)
      context.fail(".max",
                   "leaves no room above export.solid.thickness; lower that, or use thicker stock");
    const double room = kAimedShare * (bound - context.solid_thickness.value_or(0));
    std::vector<DepthGauge> gauges =
        underside && context.solid_thickness
            ? band_gauges(*underside + (*context.solid_thickness + bound) / 2, room, surface)
            : depth_gauges(room, surface, underside);
    const Instruction row{"Stock",
                          fmt::format("The part is designed for stock {:.4g}{{0}} thick.", bound)};
    return {std::make_shared<StockLimit>(std::move(gauges), surface.moving_points,
                                         Stiffness{std::pow(2 * surface.displacement / room, 2)}),
            {},
            checked_by(check_stock, {row})};
  }
};

}  // namespace

const LossType StockLimit::kType{"stock", "A limit on the solid's whole height.",
                                 new_settings<StockSettings>, /*is_limit=*/true};

}  // namespace bumpfit
