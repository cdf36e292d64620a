#include "core/losses/slope/loss.hpp"

#include "core/geometry/subdivider.hpp"

namespace bumpfit {
namespace {

std::shared_ptr<const LossSettings> read_slope(const Node& entry) {
  auto settings = LimitSettings<SlopeLimit>::read(entry);
  if (entry.find("max")->number() >= 90) entry.find("max")->fail("must be under 90 degrees");
  return settings;
}

}  // namespace

const LossType SlopeLimit::kType{
    .name = "slope", .read = read_slope, .is_limit = true, .relaxes = true};

std::shared_ptr<const Loss> SlopeLimit::make(double degrees, const MovingSurface& surface) {
  const auto scale = static_cast<float>(1 / std::tan(degrees * kRadiansPerDegree));
  std::vector<SlopeGauge> gauges;
  Subdivider(surface, kInfinity, 0).for_each_piece([&](Piece piece) {
    for (Slope<float>* slope : {&piece.facet.base, &piece.facet.to_second, &piece.facet.to_third})
      *slope = {scale * slope->x, scale * slope->y};
    gauges.push_back({piece.facet});
  });
  return std::make_shared<SlopeLimit>(std::move(gauges), surface.moving_points,
                                      Stiffness{0, std::pow(scale * surface.displacement, 2)});
}

std::shared_ptr<const Loss> SlopeLimit::make(double degrees, const LossContext& context) {
  require_faces_for_limit(context);
  return make(degrees, context.surface);
}

LossCheck SlopeLimit::check(double bound, const Part& part) {
  LimitVerdict verdict(bound, kIsUpper);
  verdict.mark_corners(part.top, [&](const Triangle& t, Index) { return part.top.slope(t); });
  return verdict.finish(part.top.steepest_slope());
}

}  // namespace bumpfit
