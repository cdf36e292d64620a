#include "core/losses/tool_radius/loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/geometry/ball.hpp"

namespace bumpfit {
namespace {

/// The ball counts as reaching a place if it leaves less than this share of its radius there.
constexpr double kDepthShare = 5e-4;

/// There are gauges only where the surface moves all around.
std::vector<HollowGauge> hollow_gauges(double radius, const MovingSurface& surface,
                                       bool has_creases) {
  std::vector<Point> points(surface.moving_points);
  std::vector<double> base(points.size());
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == MovingSurface::kStill) continue;
    points[surface.movers[i]] = surface.points[i];
    base[surface.movers[i]] = surface.heights[i] / surface.displacement;
  }
  // A crease that such a chord allows holds back half of the depth that the check allows.
  if (has_creases)
    return chord_gauges(points, base, surface.displacement, 2 * radius * std::sqrt(kDepthShare),
                        radius);
  std::vector<Triangle> triangles;
  for (const Triangle& t : surface.triangles) {
    const Triangle moving = {surface.movers[t[0]], surface.movers[t[1]], surface.movers[t[2]]};
    if (std::ranges::max(moving) != MovingSurface::kStill) triangles.push_back(moving);
  }
  std::vector<HollowGauge> gauges;
  for (const BendingElement& element : bending_elements(
           points, base, triangles, [&](double) { return radius * surface.displacement; })) {
    // An element on the rim repeats its first vertex in place of a missing neighbour.
    if (std::ranges::count(element.vertex, element.vertex[0]) == 1) gauges.push_back({element});
  }
  return gauges;
}

LossCheck check_tool_radius(double bound, const Part& part) {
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
  LimitVerdict verdict(bound, Bound::kMin);
  verdict.mark_corners(part.top, [&](const Triangle&, Index vertex) {
    return std::ranges::binary_search(missed, vertex) ? 0 : bound;
  });
  LossCheck check = verdict.finish(largest);
  check.scores.push_back({"uncut_depth", probe.deepest_rest(missed, bound, depth)});
  check.scores.push_back({.name = "depth_tolerance", .value = depth, .is_minor = true});
  return check;
}

struct ToolRadiusSettings final : LimitSettings<Bound::kMin> {
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    context.require_faces();
    const MovingSurface& surface = context.surface();
    std::vector<HollowGauge> gauges =
        hollow_gauges(bound, surface, context.model.shape.has_creases());
    if (gauges.empty())
      context.fail("", R"(the mesh is too coarse to have a curvature; use "refine")");
    const Instruction row{
        "Cutter",
        fmt::format("A ball of radius {:.4g}{{0}} (diameter {:.4g}{{0}}), or a smaller one.", bound,
                    2 * bound)};
    return {std::make_shared<ToolRadiusLimit>(
                std::move(gauges), surface.moving_points,
                Stiffness{0, 0, std::pow(bound * surface.displacement, 2)}),
            {},
            checked_by(check_tool_radius, {row})};
  }
};

}  // namespace

const LossType ToolRadiusLimit::kType{"tool_radius",
                                      "A limit on the tightest hollow, for a ball cutter.",
                                      new_settings<ToolRadiusSettings>, /*is_limit=*/true};

}  // namespace bumpfit
