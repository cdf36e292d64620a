#include "core/losses/depth/loss.hpp"

#include <algorithm>

namespace bumpfit {

const LossType DepthLimit::kType{.name = "depth",
                                 .about = "A limit on the top's peak to valley.",
                                 .settings = new_settings<LimitSettings<DepthLimit>>,
                                 .is_limit = true,
                                 .relaxes = true};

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

std::shared_ptr<const Loss> DepthLimit::make(double depth, const MovingSurface& surface) {
  return std::make_shared<DepthLimit>(depth_gauges(depth, surface), surface.moving_points,
                                      Stiffness{std::pow(2 * surface.displacement / depth, 2)});
}

LossCheck DepthLimit::check(double bound, const Part& part) {
  const Range range = part.top.height_range();
  LimitVerdict verdict(bound, kIsUpper);
  verdict.mark_corners(part.top, [&](const Triangle&, Index vertex) {
    return range.high - part.top.heights[vertex];
  });
  return verdict.finish(range.size());
}

}  // namespace bumpfit
