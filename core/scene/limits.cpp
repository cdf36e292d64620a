#include "core/scene/limits.hpp"

namespace bumpfit {

LimitLoss<SlopeGauge> make_slope_limit(const LitSurface& surface, double degrees) {
  const auto scale = static_cast<float>(1 / std::tan(degrees * kRadiansPerDegree));
  std::vector<SlopeGauge> gauges;
  Cutter(surface, kInfinity, 0).for_each_part([&](Part part) {
    for (Slope<float>* slope : {&part.facet.base, &part.facet.to_second, &part.facet.to_third})
      *slope = {scale * slope->x, scale * slope->y};
    gauges.push_back({part.facet});
  });
  return {std::move(gauges), surface.moving_points, {0, std::pow(scale * surface.rise, 2)}};
}

LimitLoss<DepthGauge> make_depth_limit(const LitSurface& surface, double depth) {
  std::vector<bool> is_on_top(surface.points.size(), surface.triangles.empty());
  for (const Triangle& t : surface.triangles)
    is_on_top[t[0]] = is_on_top[t[1]] = is_on_top[t[2]] = true;
  const double level = std::ranges::max(surface.heights);
  std::vector<DepthGauge> gauges;
  for (std::size_t i = 0; i < is_on_top.size(); ++i) {
    if (!is_on_top[i]) continue;
    gauges.push_back({surface.movers[i], static_cast<float>((surface.heights[i] - level) / depth),
                      static_cast<float>(surface.rise / depth)});
  }
  std::ranges::stable_sort(gauges, {}, &DepthGauge::point);
  return {std::move(gauges), surface.moving_points, {std::pow(2 * surface.rise / depth, 2)}};
}

LimitLoss<HollowGauge> make_tool_limit(const LitSurface& surface, double radius) {
  std::vector<Point> points(surface.moving_points);
  std::vector<double> base(points.size());
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == Facet::kStill) continue;
    points[surface.movers[i]] = surface.points[i];
    base[surface.movers[i]] = surface.heights[i] / surface.rise;
  }
  std::vector<Triangle> triangles;
  for (const Triangle& t : surface.triangles) {
    const Triangle moving = {surface.movers[t[0]], surface.movers[t[1]], surface.movers[t[2]]};
    if (std::ranges::max(moving) != Facet::kStill) triangles.push_back(moving);
  }
  std::vector<HollowGauge> gauges;
  for (const BendingElement& element :
       inner_elements(points, base, triangles, radius * surface.rise))
    gauges.push_back({element});
  return {std::move(gauges), surface.moving_points, {0, 0, std::pow(radius * surface.rise, 2)}};
}

}  // namespace bumpfit
