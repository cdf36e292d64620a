#include <fmt/format.h>

#include "core/base/groups.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/losses/caustic/inspection.hpp"
#include "core/losses/caustic/lamp_scores.hpp"

namespace bumpfit {
namespace {

/// A spot's light is that within a few pixels which is nearer to it than to any other spot.
void add_spot_scores(const CausticScene& scene, LossCheck& check) {
  const std::vector<double>& image = check.image.values;
  constexpr double kReach = 4;  // pixels
  const PlacedPicture& target = scene.target;
  const std::vector<Point> places = mapped(scene.spots, &Spot::place);
  const Neighbours neighbours(places);
  std::vector<double> light(places.size());
  std::vector<Point> moments(places.size());
  for (std::size_t i = 0; i < image.size(); ++i) {
    const Point p = target.center_of(i);
    const Neighbour nearest = neighbours.nearest(p, 1)[0];
    if (nearest.distance > kReach * target.pixel) continue;
    light[nearest.index] += image[i];
    moments[nearest.index] =
        moments[nearest.index] + image[i] / target.pixel * (p - places[nearest.index]);
  }
  double farthest = 0;
  double weakest = kInfinity;
  for (std::size_t k = 0; k < places.size(); ++k) {
    farthest = std::max(farthest, light[k] > 0 ? length(moments[k]) / light[k] : kReach);
    weakest = std::min(weakest, light[k] / scene.spots[k].weight);
  }
  check.scores.insert(check.scores.end(), {{"spot_error", farthest}, {"weakest_spot", weakest}});
}

}  // namespace

LossCheck check_spots(const Surface& top, const CausticScene& scene) {
  constexpr double kRaysPerPixel = 256;
  const TracedLight traced = trace_light(top, scene, rays_to_trace(top, scene, kRaysPerPixel));
  LossCheck check = light_scores(scene, traced);
  add_spot_scores(scene, check);
  add_lamp_scores(top, scene, traced, check);
  return check;
}

std::vector<Panel> panels_of_spots(const LossCheck& check, const CausticScene& scene) {
  std::vector<Panel> row = picture_panels(scene.target.picture, check.image, scene.film.peak);
  row[1].remark = fmt::format("{:.1f}% of the light", 100 * check.score("efficiency"));
  row[2].remark = fmt::format("relative error {:.4f}", check.score("relative_error"));
  return row;
}

}  // namespace bumpfit
