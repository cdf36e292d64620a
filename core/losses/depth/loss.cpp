#include "core/losses/depth/loss.hpp"

#include <algorithm>

namespace bumpfit {
namespace {

LossCheck check_depth(double bound, const Part& part) {
  const Range range = part.top.height_range();
  LimitVerdict verdict(bound, Bound::kMax);
  verdict.mark_corners(part.top, [&](const Triangle&, Index vertex) {
    return range.high - part.top.heights[vertex];
  });
  return verdict.finish(range.size());
}

struct DepthSettings final : LimitSettings<Bound::kMax> {
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    const MovingSurface& surface = context.surface();
    return {std::make_shared<DepthLimit>(depth_gauges(bound, surface), surface.moving_points,
                                         Stiffness{std::pow(2 * surface.displacement / bound, 2)}),
            {},
            checked_by(check_depth)};
  }
};

}  // namespace

const LossType DepthLimit::kType{"depth", "A limit on the top's peak to valley.",
                                 new_settings<DepthSettings>, /*is_limit=*/true};

std::vector<DepthGauge> depth_gauges(double depth, const MovingSurface& surface,
                                     std::optional<double> underside) {
  std::vector<bool> is_on_top(surface.points.size(), surface.triangles.empty());
  for (const Triangle& t : surface.triangles)
    is_on_top[t[0]] = is_on_top[t[1]] = is_on_top[t[2]] = true;
  const double level = std::ranges::max(surface.heights);
  std::vector<DepthGauge> gauges;
  for (std::size_t i = 0; i < is_on_top.size(); ++i) {
    if (!is_on_top[i]) continue;
    gauges.push_back({surface.movers[i], static_cast<float>((surface.heights[i] - level) / depth),
                      static_cast<float>(surface.displacement / depth)});
  }
  if (underside)
    gauges.push_back({MovingSurface::kStill, static_cast<float>((*underside - level) / depth), 0});
  std::ranges::stable_sort(gauges, {}, &DepthGauge::point);
  return gauges;
}

}  // namespace bumpfit
