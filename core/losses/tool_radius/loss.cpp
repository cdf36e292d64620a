#include "core/losses/tool_radius/loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/geometry/ball.hpp"

namespace bumpfit {
namespace {

/// The ball counts as reaching a place if it leaves less than this share of its radius there.
constexpr double kDepthShare = 5e-4;

/// A lens's detail meets the limit in many small places, and has few steps to settle them all. It
/// gains far more from a cushion than it loses by staying clear of the limit.
double cushion_for(const LossContext& context) {
  // This holds hollows at 0.8 to 0.95 of the limit, even against a picture that needs much more.
  constexpr double kCushion = 8;
  return context.has_uneven_stiffness && context.model.shape.detail.exists() ? kCushion : 0;
}

LossCheck check_tool_radius(double bound, const Part& part) {
  // A hollow that is wider than both the part and this many cutters is none to speak of.
  constexpr double kWidestHollow = 4;
  const BallProbe probe(part.top);
  const double depth = kDepthShare * bound;
  const double least = (1 - LimitVerdict::kAllowance) * bound;
  const double widest =
      std::max(bounding_box(part.top.points).longer_side(), kWidestHollow * bound);
  double largest = probe.largest_radius(probe.vertices(), depth, widest);
  // Where a ball reaches, so does any smaller one.
  std::vector<Index> missed;
  if (largest < least) {
    missed = probe.missed(probe.vertices(), least, depth);
    largest = missed.empty() ? least : probe.largest_radius(missed, depth, least);
  }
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
    std::vector<ChordGauge> chords;
    Hollows hollows;
    if (context.model.shape.has_creases()) {
      // A crease that such a chord allows holds back half of the depth that the check allows.
      chords = chord_gauges(surface, 2 * bound * std::sqrt(kDepthShare), bound);
    } else {
      hollows = Hollows(surface, bound);
    }
    if (chords.empty() && hollows.gauges.empty())
      context.fail("", R"(the mesh is too coarse to have a curvature; use "refine")");
    const Instruction row{
        "Cutter",
        fmt::format("A ball of radius {:.4g}{{0}} (diameter {:.4g}{{0}}), or a smaller one.", bound,
                    2 * bound)};
    const auto limit = std::make_shared<ToolRadiusLimit>(
        std::move(chords), std::move(hollows), surface.moving_points,
        Stiffness{0, 0, std::pow(bound * surface.displacement, 2)});
    if (limit->gauges.empty()) limit->cushion = cushion_for(context);
    return {limit, {.is_cushioned = limit->cushion > 0}, checked_by(check_tool_radius, {row})};
  }
};

}  // namespace

const LossType ToolRadiusLimit::kType{"tool_radius",
                                      "A limit on the tightest hollow, for a ball cutter.",
                                      new_settings<ToolRadiusSettings>, /*is_limit=*/true};

}  // namespace bumpfit
