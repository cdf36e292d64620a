#include <fmt/format.h>

#include "core/losses/caustic/inspection.hpp"

namespace bumpfit {

void add_bypass(const Surface& top, const CausticScene& scene, LossCheck& check) {
  // Less than this share of the part's own light is a rounding of the shadow's edge.
  constexpr double kNegligible = 0.005;
  const Footprint footprint(top.points, top.triangles);
  const Screen& screen = scene.screen;
  const PlacedPicture& wall = scene.wall;
  const std::optional<Vec3>& lamp = scene.light.position;
  // This is the light's direction at a point, times its irradiance there.
  const auto flux_at = [&](const Vec3& point) {
    if (!lamp) return scene.light.direction;
    const Vec3 way = point - *lamp;
    return scene.light.intensity(unit(way)) / (dot(way, way) * length(way)) * way;
  };
  double incident = 0;
  for (const Triangle& t : top.triangles)
    incident += std::abs(flux_at(top.corner(t, 0))[2]) * top.normal(t)[2] / 2;

  Raster light = check.fine_image;
  double sum = 0;
  for (std::size_t i = 0; i < light.values.size(); ++i) {
    const Point p = wall.center_of(i);
    const Vec3 point = screen.center + p.x * screen.right + p.y * screen.up;
    const Vec3 flux = flux_at(point);
    const double back = (point[2] - scene.middle[2]) / flux[2];
    const Vec3 crossing = point - back * flux;
    if (dot(flux, screen.normal) >= 0 || (back > 0 && footprint.covers({crossing[0], crossing[1]})))
      continue;
    const double share = -dot(flux, screen.normal) * wall.pixel * wall.pixel / incident;
    light.values[i] += share;
    sum += share;
  }
  if (!(sum > kNegligible)) return;
  check.fine_image = std::move(light);
  check.scores.push_back({"bypass", sum});
}

LossCheck check_picture(const Surface& top, const CausticScene& scene) {
  constexpr double kRaysPerPixel = 1024;
  return light_scores(scene, trace_light(top, scene, rays_to_trace(top, scene, kRaysPerPixel)));
}

std::vector<Panel> panels_of_picture(const LossCheck& check, const CausticScene& scene) {
  // The eye blurs a wall by about this many bins, and the rays' noise is gone by then.
  constexpr double kEyeSigma = 1;
  const Raster target = blurred(scene.wall.picture, kEyeSigma);
  std::vector<Panel> row = picture_panels(target, blurred(check.fine_image, kEyeSigma),
                                          std::ranges::max(target.values), scene.wall.weights);
  if (std::ranges::count(check.scores, "bypass", &Score::name) > 0)
    row[1].title = "Traced, with light around the part";
  row[1].remark = fmt::format("{:.1f}% of the light", 100 * check.score("efficiency"));
  row[2].remark = fmt::format("wall error {:.4f}", check.score("wall_error"));
  add_enlargements(row);
  return row;
}

}  // namespace bumpfit
