#include <fmt/format.h>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/caustic/inspection.hpp"
#include "core/losses/caustic/lamp_scores.hpp"
#include "core/optics/light_path.hpp"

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
  // A lens catches its light at the underside, which a near lamp sees as far wider than the top.
  double incident = 0;
  for (const Triangle& t : top.triangles) {
    Vec3 corner = top.corner(t, 0);
    if (scene.refracts_on_entry()) corner[2] = scene.underside.value();
    incident += std::abs(flux_at(corner)[2]) * top.normal(t)[2] / 2;
  }

  Raster light = check.fine_image;
  double sum = 0;
  for (std::size_t i = 0; i < light.values.size(); ++i) {
    const Point p = wall.center_of(i);
    const Vec3 point = screen.center + p.x * screen.right + p.y * screen.up;
    const Vec3 flux = flux_at(point);
    const auto is_caught_at = [&](double height) {
      const double back = (point[2] - height) / flux[2];
      const Vec3 crossing = point - back * flux;
      return back > 0 && footprint.covers({crossing[0], crossing[1]});
    };
    if (dot(flux, screen.normal) >= 0 || is_caught_at(scene.middle[2]) ||
        (scene.refracts_on_entry() && is_caught_at(scene.underside.value())))
      continue;
    const double share = -dot(flux, screen.normal) * wall.pixel * wall.pixel / incident;
    light.values[i] += share;
    sum += share;
  }
  if (!(sum > kNegligible)) return;
  check.scores.push_back({"bypass", sum});
  check.instructions.push_back(
      {"Shade", fmt::format("{}, or the source adds {:.0f}% to the part's light there.",
                            scene.is_mirror ? "Keep direct light off the screen"
                                            : "Mask the light that passes around the part",
                            100 * sum)});
  // A mirror's screen faces the source, whose light would hide the picture altogether.
  if (!scene.is_mirror) check.fine_image = std::move(light);
}

LossCheck check_picture(const Surface& top, const CausticScene& scene) {
  constexpr double kRaysPerPixel = 1024;
  const TracedLight traced = trace_light(top, scene, rays_to_trace(top, scene, kRaysPerPixel));
  LossCheck check = light_scores(scene, traced);
  add_lamp_scores(top, scene, traced, check);
  return check;
}

std::vector<Panel> panels_of_picture(const LossCheck& check, const CausticScene& scene) {
  // The eye blurs a wall by about this many bins, and the rays' noise is gone by then.
  constexpr double kEyeSigma = 1;
  const Raster target = blurred(scene.wall.picture, kEyeSigma);
  std::vector<Panel> row = picture_panels(target, blurred(check.fine_image, kEyeSigma),
                                          std::ranges::max(target.values), scene.wall.weights);
  if (check.has("bypass"))
    row[1].title =
        scene.is_mirror ? "Traced, on a shaded screen" : "Traced, with light around the part";
  row[1].remark = fmt::format("{:.1f}% of the light", 100 * check.score("efficiency"));
  row[2].remark = fmt::format("wall error {:.4f}", check.score("wall_error"));
  add_enlargements(row);
  return row;
}

std::vector<Panel> panels_in_colour(const LossCheck& check, const CausticScene& scene) {
  // A blur of this share of the source's own hides the rays' noise, and widens that by only 3%.
  constexpr double kSourceShare = 1.0 / 16;
  // The brightest hundredth may burn out.
  constexpr double kWhiteQuantile = 0.99;
  const double bin = scene.film.size().x / static_cast<double>(check.colours[0].columns);
  const double sigma = std::max(kSourceShare * blur_width(scene) / bin, 1.0);
  const auto colours =
      mapped(check.colours, [&](const Raster& own) { return blurred(own, sigma); });
  const double white = quantile(colours[1].values, kWhiteQuantile);
  std::vector<Panel> row = picture_panels(colours[2], colours[0], white);
  row[2].title = "Fringes";
  row[2].remark = "red less blue";
  std::vector<Panel> enlarged = mapped(colours, [&](const Raster& own) {
    return Panel{Panel::Kind::kLight, "In white light", "", own, {0, white}};
  });
  add_enlargements(enlarged);
  // An enlargement is square, and must be no taller than the picture beside it.
  for (Panel& panel : std::span(enlarged).last(3)) {
    Raster& part = panel.values;
    part.rows =
        std::clamp<std::size_t>(part.columns * colours[0].rows / colours[0].columns, 1, part.rows);
    part.values.resize(part.rows * part.columns);
  }
  row[0] = enlarged[0];
  row[0].remark = fmt::format("wall error {:.4f}", check.score("white_light_error"));
  row[0].colours = colours;
  row[1] = enlarged[3];
  row[1].colours = mapped(std::span(enlarged).last(3), &Panel::values);
  return row;
}

}  // namespace bumpfit
