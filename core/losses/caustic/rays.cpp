#include "core/losses/caustic/rays.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/geometry/sampling.hpp"
#include "core/losses/caustic/light_path.hpp"
#include "core/losses/corners.hpp"
#include "core/losses/subdivider.hpp"

namespace bumpfit {
namespace {

/// A focus has the least energy on a corner between pixels, which would pin it there.
constexpr double kLevelsHiddenFromFoci = 3;
/// A ray passes from one pixel to the next over at least this share of one, so that it has a
/// gradient.
constexpr double kNarrowestRamp = 0.6;

std::vector<CanvasPixel> canvas_of(const PlacedPicture& target, std::size_t margin) {
  const Raster& picture = target.picture;
  double squares = 0;
  for (std::size_t i = 0; i < picture.values.size(); ++i)
    squares += target.weight(i) * picture.values[i] * picture.values[i];
  const double dark = CausticScene::kDarkShare * std::ranges::max(picture.values);
  const std::size_t columns = picture.columns + 2 * margin;
  std::vector<CanvasPixel> pixels(columns * (picture.rows + 2 * margin), {0, 0, 0});
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const std::size_t y = margin + picture.rows - 1 - i / picture.columns;
    pixels[y * columns + margin + i % picture.columns] = {
        picture.values[i], std::sqrt(target.weight(i)) / std::sqrt(squares),
        picture.values[i] < dark ? 1 - target.weight(i) : 1};
  }
  return pixels;
}

void add_rays(const CausticScene& scene, const MovingSurface& surface,
              std::span<const Triangle> stencils, CausticRays& loss) {
  const Screen& screen = scene.screen;
  // Pieces of this size, along their diagonal, send each pixel about four rays.
  constexpr double kPieceSize = 0.75;
  const Subdivider pieces(
      surface, kPieceSize * loss.cell,
      kMostPiecesPerPixel * static_cast<double>(scene.target.picture.values.size()));
  loss.facet_size = pieces.mean_size() / loss.cell;
  loss.rays.reserve(static_cast<std::size_t>(pieces.count()));
  std::vector<Point> entries;
  double strength = 1;
  double first_strength = 1;
  const auto add = [&](Piece piece) {
    const Vec3 point{piece.middle.x, piece.middle.y, piece.height};
    if (scene.light.position || loss.incidence.empty())
      loss.incidence.push_back(incidence_at(scene, point, surface.displacement, strength));
    if (loss.rays.empty()) first_strength = strength;
    if (scene.refracts_on_entry()) entries.push_back(entry_point(scene, point));
    piece.facet.share *= static_cast<float>(strength / first_strength);
    const Vec3 start = 1 / scene.target.pixel * (point - screen.center);
    loss.rays.push_back(
        {piece.facet,
         static_cast<float>(0.5 * (loss.setting.columns - 1) + dot(start, screen.right)),
         static_cast<float>(0.5 * (loss.setting.rows - 1) + dot(start, screen.up)),
         static_cast<float>(dot(start, screen.normal)), static_cast<float>(piece.barycentric.x),
         static_cast<float>(piece.barycentric.y)});
  };
  pieces.for_each_piece(add, stencils);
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

}  // namespace

/// Light lies anywhere in its pixel, so a shift by part of one moves that part of it.
std::vector<SpreadTap> spread_of(const CausticScene& scene, double pixel) {
  if (scene.light.radius == 0) return {{0, 0, 1}};
  const std::vector<Point> image = source_image(scene);
  std::map<std::pair<int, int>, double> shares;
  for (const Point place : image) {
    const Point p = 1 / pixel * place;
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

Incidence<float> incidence_at(const CausticScene& scene, const Vec3& point, double displacement,
                              double& strength) {
  const double step = 1e-3 * displacement;
  const Arrival here = arrival_at(scene, scene.light, point);
  const Arrival above = arrival_at(scene, scene.light, point + Vec3{0, 0, step});
  const double slant = length(above.slant);
  strength = here.strength;
  return {
      {static_cast<float>(here.slant.x), static_cast<float>(here.slant.y)},
      static_cast<float>(slant > 0 ? (length(here.slant) / slant - 1) * displacement / step : 0),
      static_cast<float>((std::sqrt(here.strength / above.strength) - 1) * displacement / step)};
}

CausticSetting setting_of(const CausticScene& scene, double pixels_per_displacement) {
  const Screen& screen = scene.screen;
  return {0,
          0,
          scene.is_mirror ? -1 : scene.ior,
          pixels_per_displacement,
          screen.right,
          screen.up,
          screen.normal};
}

CausticRays make_rays(const CausticScene& scene, const MovingSurface& surface,
                      std::span<const Triangle> stencils) {
  const Raster& picture = scene.target.picture;
  CausticRays loss;
  loss.spread = spread_of(scene, scene.target.pixel);
  int margin = 1;
  for (const SpreadTap& tap : loss.spread)
    margin = std::max({margin, 1 + std::abs(tap.x), 1 + std::abs(tap.y)});
  loss.pixels = canvas_of(scene.target, margin);
  loss.setting = setting_of(scene, surface.displacement / scene.target.pixel);
  loss.setting.columns = static_cast<int>(picture.columns) + 2 * margin;
  loss.setting.rows = static_cast<int>(picture.rows) + 2 * margin;
  loss.lever =
      std::abs(loss.setting.ior - 1) * scene.distance() * loss.setting.pixels_per_displacement;
  loss.cell = std::sqrt(surface.area() / static_cast<double>(picture.values.size()));
  add_rays(scene, surface, stencils, loss);
  loss.corners = group_corners(loss.rays, surface.moving_points);

  return loss;
}

CausticForm CausticRays::form(double relaxation) const {
  CausticForm form = CausticForm::with_far_weight(CausticForm::far_weight_at(relaxation));
  form.relaxation = relaxation;
  // The ramp is a little wider than the rays lie apart, so that some ray is always on it.
  form.ramp = std::clamp(1.05 * facet_size, kNarrowestRamp, 1.0);
  if (has_foci) form.first_level = std::lround(kLevelsHiddenFromFoci * relaxation * relaxation);
  return form;
}

Stiffness CausticRays::stiffness(double relaxation) const {
  return CausticForm::stiffness(form(relaxation).far_weight, lever, cell);
}

}  // namespace bumpfit
