#include "core/losses/tool_radius/loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/geometry/ball.hpp"
#include "core/losses/tool_radius/chords.hpp"

namespace bumpfit {

const LossType ToolRadiusLimit::kType{.name = "tool_radius",
                                      .about = "A limit on the tightest hollow, for a ball cutter.",
                                      .settings = new_settings<LimitSettings<ToolRadiusLimit>>,
                                      .is_limit = true,
                                      .relaxes = true};

std::shared_ptr<const ToolRadiusLimit> ToolRadiusLimit::make(double radius,
                                                             const MovingSurface& surface,
                                                             bool has_creases) {
  std::vector<Point> points(surface.moving_points);
  std::vector<double> base(points.size());
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == MovingSurface::kStill) continue;
    points[surface.movers[i]] = surface.points[i];
    base[surface.movers[i]] = surface.heights[i] / surface.displacement;
  }
  std::vector<Triangle> triangles;
  for (const Triangle& t : surface.triangles) {
    const Triangle moving = {surface.movers[t[0]], surface.movers[t[1]], surface.movers[t[2]]};
    if (std::ranges::max(moving) != MovingSurface::kStill) triangles.push_back(moving);
  }
  std::vector<HollowGauge> gauges;
  if (has_creases) {
    // A crease that such a chord allows holds back half of the depth that the check allows.
    gauges = chord_gauges(points, base, surface.displacement, 2 * radius * std::sqrt(kDepthShare),
                          radius);
  } else {
    for (const BendingElement& element : bending_elements(
             points, base, triangles, [&](double) { return radius * surface.displacement; })) {
      // An element on the rim repeats its first vertex in place of a missing neighbour.
      if (std::ranges::count(element.vertex, element.vertex[0]) == 1) gauges.push_back({element});
    }
  }
  return std::make_shared<ToolRadiusLimit>(
      std::move(gauges), surface.moving_points,
      Stiffness{0, 0, std::pow(radius * surface.displacement, 2)});
}

std::shared_ptr<const Loss> ToolRadiusLimit::make(double radius, const LossContext& context) {
  require_faces_for_limit(context);
  auto limit = make(radius, context.surface, context.model.shape.has_creases());
  if (limit->gauges.empty())
    context.fail("", R"(the mesh is too coarse to have a curvature; use "refine")");
  return limit;
}

LossCheck ToolRadiusLimit::check(double bound, const Part& part) {
  // A hollow that is wider than both the part and this many cutters is none to speak of.
  constexpr double kWidestHollow = 4;
  const BallProbe probe(part.top);
  const double depth = kDepthShare * bound;
  const double least = (1 - LimitVerdict::kAllowance) * bound;
  const std::vector<Index> missed = probe.missed(probe.vertices(), least, depth);
  const double widest =
      std::max(bounding_box(part.top.points).longer_side(), kWidestHollow * bound);
  const double largest =
      missed.empty() ? std::max(probe.largest_radius(probe.vertices(), depth, widest), least)
                     : probe.largest_radius(missed, depth, least);
  LimitVerdict verdict(bound, kIsUpper);
  verdict.mark_corners(part.top, [&](const Triangle&, Index vertex) {
    return std::ranges::binary_search(missed, vertex) ? 0 : bound;
  });
  LossCheck check = verdict.finish(largest);
  check.scores.push_back({"uncut_depth", probe.deepest_rest(missed, bound, depth)});
  check.scores.push_back({.name = "depth_tolerance", .value = depth, .is_minor = true});
  return check;
}

Instruction ToolRadiusLimit::instruction(double bound) {
  return {"Cutter",
          fmt::format("A ball of radius {:.4g}{{0}} (diameter {:.4g}{{0}}), or a smaller one.",
                      bound, 2 * bound)};
}

}  // namespace bumpfit
