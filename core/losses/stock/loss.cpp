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

}  // namespace

const LossType StockLimit::kType{.name = "stock",
                                 .about = "A limit on the solid's whole height.",
                                 .settings = new_settings<LimitSettings<StockLimit>>,
                                 .is_limit = true,
                                 .relaxes = true};

std::shared_ptr<const Loss> StockLimit::make(double stock, const LossContext& context) {
  // The penalty yields by up to 2% and stock does not, so the optimizer aims at this share.
  constexpr double kAimedShare = 0.97;
  require_faces_for_limit(context);
  const MovingSurface& surface = context.surface;
  const std::optional<double> underside = context.fixed_underside   ? context.fixed_underside
                                          : context.solid_thickness ? std::nullopt
                                                                    : surface.underside;
  if (!underside && !context.solid_thickness)
    context.fail("", R"(a sheet has no underside; add "export": {"solid": {"thickness": 3}})");
  if (context.solid_thickness >= stock)
    context.fail(".max",
                 "leaves no room above export.solid.thickness; lower that, or use thicker stock");
  const double room = kAimedShare * (stock - context.solid_thickness.value_or(0));
  std::vector<DepthGauge> gauges =
      underside && context.solid_thickness
          ? band_gauges(*underside + (*context.solid_thickness + stock) / 2, room, surface)
          : depth_gauges(room, surface, underside);
  return std::make_shared<StockLimit>(std::move(gauges), surface.moving_points,
                                      Stiffness{std::pow(2 * surface.displacement / room, 2)});
}

LossCheck StockLimit::check(double bound, const Part& part) {
  LimitVerdict verdict(bound, kIsUpper, 0);
  verdict.mark_corners(part.top, [&](const Triangle&, Index vertex) {
    return part.top.heights[vertex] - part.underside;
  });
  return verdict.finish(part.top.height_range().high - part.underside);
}

Instruction StockLimit::instruction(double bound) {
  return {"Stock", fmt::format("The part is designed for stock {:.4g}{{0}} thick.", bound)};
}

}  // namespace bumpfit
