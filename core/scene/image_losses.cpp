#include "core/scene/image_losses.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/mesh/sampling.hpp"
#include "core/scene/light_path.hpp"

namespace bumpfit {
namespace {

Cutter cutter_for(const LitSurface& surface, const PlacedPicture& target, double size) {
  constexpr double kPartsPerPixel = 32;
  return {surface, size, kPartsPerPixel * static_cast<double>(target.picture.values.size())};
}

template <class Element>
Groups corners_of(const std::vector<Element>& elements, std::size_t points) {
  return group_by(3 * elements.size(), points + 1, [&](std::size_t i) {
    return std::min<std::size_t>(elements[i / 3].facet.corner[i % 3], points);
  });
}

std::vector<CanvasPixel> canvas_of(const Raster& picture, std::size_t margin) {
  double squares = 0;
  for (const double value : picture.values) squares += value * value;
  const double dark = CausticScene::kDarkShare * std::ranges::max(picture.values);
  const std::size_t columns = picture.columns + 2 * margin;
  std::vector<CanvasPixel> pixels(columns * (picture.rows + 2 * margin), {0, 0, 0});
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const std::size_t y = margin + picture.rows - 1 - i / picture.columns;
    pixels[y * columns + margin + i % picture.columns] = {picture.values[i], 1 / std::sqrt(squares),
                                                          picture.values[i] < dark ? 0.0 : 1.0};
  }
  return pixels;
}

/// Light lies anywhere in its pixel, so a shift by part of one moves that part of it.
std::vector<SpreadTap> spread_of(const CausticScene& scene) {
  if (scene.light.radius == 0) return {{0, 0, 1}};
  const std::vector<Point> image = source_image(scene);
  std::map<std::pair<int, int>, double> shares;
  for (const Point place : image) {
    const Point p = 1 / scene.target.pixel * place;
    for (int k = 0; k < 4; ++k) {
      const int x = static_cast<int>(std::floor(p.x)) + k % 2;
      const int y = static_cast<int>(std::floor(p.y)) + k / 2;
      shares[{y, x}] +=
          (1 - std::abs(p.x - x)) * (1 - std::abs(p.y - y)) / static_cast<double>(image.size());
    }
  }
  std::vector<SpreadTap> taps;
  taps.reserve(shares.size());
  for (const auto& [shift, share] : shares) taps.push_back({shift.second, shift.first, share});
  return taps;
}

/// Also gives the light's strength there.
Incidence<float> incidence_at(const CausticScene& scene, const Vec3& point, double rise,
                              double& strength) {
  const double step = 1e-3 * rise;
  const Arrival here = arrival_at(scene, scene.light, point);
  const Arrival above = arrival_at(scene, scene.light, point + Vec3{0, 0, step});
  const double slant = length(above.slant);
  strength = here.strength;
  return {{static_cast<float>(here.slant.x), static_cast<float>(here.slant.y)},
          static_cast<float>(slant > 0 ? (length(here.slant) / slant - 1) * rise / step : 0),
          static_cast<float>((std::sqrt(here.strength / above.strength) - 1) * rise / step)};
}

void add_rays(const CausticScene& scene, const LitSurface& surface, CausticLoss& loss) {
  const Screen& screen = scene.screen;
  const Cutter cutter = cutter_for(surface, scene.target, 0.75 * loss.cell);
  loss.facet_size = cutter.mean_size() / loss.cell;
  loss.rays.reserve(static_cast<std::size_t>(cutter.count()));
  std::vector<Point> entries;
  double strength = 1;
  double first_strength = 1;
  cutter.for_each_part([&](Part part) {
    const Vec3 point{part.middle.x, part.middle.y, part.height};
    if (scene.light.position || loss.incidence.empty())
      loss.incidence.push_back(incidence_at(scene, point, surface.rise, strength));
    if (loss.rays.empty()) first_strength = strength;
    if (scene.refracts_on_entry()) entries.push_back(entry_point(scene, point));
    part.facet.share *= static_cast<float>(strength / first_strength);
    const Vec3 start = 1 / scene.target.pixel * (point - screen.center);
    loss.rays.push_back(
        {part.facet,
         static_cast<float>(0.5 * (loss.setting.columns - 1) + dot(start, screen.right)),
         static_cast<float>(0.5 * (loss.setting.rows - 1) + dot(start, screen.up)),
         static_cast<float>(dot(start, screen.normal)), static_cast<float>(part.barycentric.x),
         static_cast<float>(part.barycentric.y)});
  });
  if (!entries.empty()) {
    const std::vector<double> over =
        sample_surface(surface.points, surface.heights, surface.triangles, entries);
    for (std::size_t i = 0; i < over.size(); ++i) {
      if (std::isnan(over[i])) loss.rays[i].facet.share = 0;
    }
  }
  double total = 0;
  for (const Ray& ray : loss.rays) total += ray.facet.share;
  if (!(total > 0)) loss.rays.clear();
  for (Ray& ray : loss.rays) ray.facet.share /= static_cast<float>(total);
}

/// The penalty starts a little above the clearance, since it yields a little.
void add_floor(double underside, double clearance, const LitSurface& surface, CausticLoss& loss) {
  constexpr double kCushion = 0.25;
  constexpr double kStiffness = 10;
  loss.floor.resize(surface.moving_points);
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == Facet::kStill) continue;
    loss.floor[surface.movers[i]] = static_cast<float>(
        (underside + (1 + kCushion) * clearance - surface.heights[i]) / surface.rise);
  }
  loss.floor_stiffness =
      kStiffness * std::pow(surface.rise / clearance, 2) / static_cast<double>(loss.floor.size());
}

}  // namespace

CausticLoss make_caustic_loss(const CausticScene& scene, const LitSurface& surface,
                              double clearance) {
  const Raster& picture = scene.target.picture;
  const Screen& screen = scene.screen;
  CausticLoss loss;
  loss.spread = spread_of(scene);
  int margin = 1;
  for (const SpreadTap& tap : loss.spread)
    margin = std::max({margin, 1 + std::abs(tap.x), 1 + std::abs(tap.y)});
  loss.pixels = canvas_of(picture, margin);
  loss.setting = {static_cast<int>(picture.columns) + 2 * margin,
                  static_cast<int>(picture.rows) + 2 * margin,
                  scene.is_mirror ? -1 : scene.ior,
                  surface.rise / scene.target.pixel,
                  screen.right,
                  screen.up,
                  screen.normal};
  loss.lever = std::abs(loss.setting.ior - 1) * scene.distance() * loss.setting.pixels_per_rise;
  loss.cell = std::sqrt(surface.area() / static_cast<double>(picture.values.size()));
  add_rays(scene, surface, loss);
  loss.corners = corners_of(loss.rays, surface.moving_points);
  if (scene.underside) add_floor(*scene.underside, clearance, surface, loss);
  return loss;
}

ReliefLoss make_relief_loss(const ReliefScene& scene, const LitSurface& surface) {
  const PlacedPicture& target = scene.target;
  const Point half = 0.5 * target.size();
  const Point last_center = half - 0.5 * Point{target.pixel, target.pixel};
  const Placement placement{-1 * last_center, {target.pixel, target.pixel}};
  const double width = scene.brightness.high - scene.brightness.low;
  ReliefLoss loss;
  loss.light = {scene.light[0], scene.light[1], scene.light[2], 1 / width, scene.sway};
  loss.rise_height = surface.rise;
  double covered = 0;
  const Cutter cutter = cutter_for(surface, target, 1.5 * target.pixel);
  loss.facets.reserve(static_cast<std::size_t>(cutter.count()));
  cutter.for_each_part([&](const Part& part) {
    const Point p = part.middle - target.middle;
    if (std::abs(p.x) > half.x || std::abs(p.y) > half.y) return;
    const double value = sample(
        target.picture, placement,
        {clamped(p.x, -last_center.x, last_center.x), clamped(p.y, -last_center.y, last_center.y)});
    loss.facets.push_back({part.facet, static_cast<float>(scene.brightness.low + width * value)});
    covered += part.facet.share;
  });
  for (ShadedFacet& shaded : loss.facets) shaded.facet.share /= static_cast<float>(covered);
  loss.corners = corners_of(loss.facets, surface.moving_points);
  return loss;
}

}  // namespace bumpfit
