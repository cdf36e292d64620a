#include "core/losses/caustic/patch/loss.hpp"

#include <cmath>

#include "core/losses/caustic/form.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

/// An unevenness of 2.6% costs as much as 1% of the light.
constexpr double kEvennessWeight = 15;
/// A picture that can show more details than these across it is left to the lattice, on which the
/// blur is then near enough to a convolution.
constexpr double kMostPatchDetails = 32;

double details_across(const CausticScene& scene) {
  const Point size = scene.film.size();
  return std::sqrt(size.x * size.y) / blur_width(scene);
}

/// Returns the share of a pixel that lies within the middle `inner` of a row of `count`.
double share_within(double inner, int place, int count) {
  return std::clamp(inner * count / 2 - std::abs(place - 0.5 * (count - 1)) + 0.5, 0.0, 1.0);
}

/// Returns a picture on a film, with a margin, as the rays' B-spline would show it.
std::vector<double> on_patch_film(const Raster& picture, const LampSetting& film, double outside) {
  const int columns = film.transport.columns;
  const int rows = film.transport.rows;
  const Raster coarse = resampled(picture, columns - 2 * film.margin, rows - 2 * film.margin);
  std::vector<double> values(film.film_size(), outside);
  for (std::size_t i = 0; i < coarse.values.size(); ++i) {
    values[(rows - 1 - film.margin - i / coarse.columns) * columns + film.margin +
           i % coarse.columns] = coarse.values[i];
  }
  filter_rows_and_columns(values, {columns, rows, 0, columns}, {0.2, 0.6, 0.2});
  return values;
}

/// A patch must be even within, and may fall off but not rise towards its edge.
std::vector<PatchPixel> patch_pixels(const CausticScene& scene, const LampSetting& film) {
  // Light where the picture is darker than this share of its peak is wasted.
  constexpr double kWasted = 0.05;
  constexpr int kUncounted = 3;
  const int columns = film.transport.columns;
  const int rows = film.transport.rows;
  const auto within = [&](int i, double inner, int margin) {
    return share_within(inner * (1 - 2.0 * margin / columns), i % columns, columns) *
           share_within(inner * (1 - 2.0 * margin / rows), i / columns, rows);
  };
  const std::vector<double> target = on_patch_film(scene.target.picture, film, 0);
  const std::vector<double> mask = on_patch_film(scene.target.weight_picture(), film, 1);
  const double peak = std::ranges::max(target);
  std::vector<PatchPixel> pixels = by_index(target.size(), [&](int i) {
    const double value = scene.is_patch ? 1 : target[i] / peak;
    const double counts = mask[i] * within(i, 1, kUncounted);
    const double held = scene.is_patch ? within(i, CausticScene::kPatchInner, film.margin) : 1;
    return PatchPixel{value, counts * held, counts * held, counts,
                      within(i, 1, film.margin) * std::min(value / kWasted, 1.0)};
  });
  double light = 0;
  double squares = 0;
  for (const PatchPixel& pixel : pixels) {
    light += pixel.gauge * pixel.target;
    squares += pixel.under * pixel.target * pixel.target;
  }
  for (PatchPixel& pixel : pixels) {
    pixel.gauge /= light;
    pixel.under *= kEvennessWeight / squares;
    pixel.over *= kEvennessWeight / squares;
  }
  return pixels;
}

}  // namespace

bool PatchLoss::suits(const CausticScene& scene, const Box& plate) {
  // Under a plate that it sees within this tangent all round, a lamp is served from a level start.
  constexpr double kWideTangent = 0.5;
  if (scene.is_mirror || !scene.light.position) return false;
  const Vec3 lamp = *scene.light.position;
  const double rim = std::min({lamp[0] - plate.low.x, plate.high.x - lamp[0], lamp[1] - plate.low.y,
                               plate.high.y - lamp[1]});
  const double gap = scene.underside.value() - lamp[2];
  // A slab that is thinner than the gap has no room for a dome.
  const bool has_room = scene.middle[2] - scene.underside.value() >= gap;
  return rim > kWideTangent * gap &&
         (scene.is_patch || (has_room && details_across(scene) < kMostPatchDetails));
}

PatchLoss::PatchLoss(const CausticScene& scene, const MovingSurface& surface, double spacing) {
  // A patch has the square of this many pixels, and a picture two to a detail if those are more.
  constexpr double kPatchPixels = 36;
  // The detail's cells are at least this share of the plate over the film's side. Narrower ones
  // would ripple between the pixels.
  constexpr double kCellShare = 0.6;
  constexpr double kFewestRows = 10;
  // Light far outside the picture, and light that cannot leave, cost this much beyond their loss.
  constexpr double kPull = 0.05;
  constexpr double kTrapped = 0.1;
  // A fit to the whole lamp alone ripples under any smaller one, so its middle counts this much.
  constexpr double kMiddleShare = 0.15;
  const double wanted = std::max(kPatchPixels, scene.is_patch ? 0 : 2 * details_across(scene));
  const double resolution = std::max(scene.film.columns, scene.film.rows);
  const double side = std::max(std::min(wanted, resolution), kFewestRows);
  const double stretch = std::clamp(std::sqrt(scene.film.size().x / scene.film.size().y),
                                    kFewestRows / side, side / kFewestRows);
  rays = make_lamp_rays(scene, surface, static_cast<int>(std::lround(side * stretch)),
                        static_cast<int>(std::lround(side / stretch)), spacing);
  rays.setting.pull = kPull;
  rays.setting.transport.form.steepness = kTrapped;
  finest_cell = bounding_box(surface.points).longer_side() * kCellShare / side;
  pixels = patch_pixels(scene, rays.setting);
  charges[LampRays::kWhole] = 1;
  for (PatchPixel pixel : std::vector(pixels)) {
    pixel.under *= kMiddleShare;
    pixel.over *= kMiddleShare;
    pixel.reward = 0;
    pixels.push_back(pixel);
  }
}

Stiffness PatchLoss::stiffness(LossForm) const {
  // Light that moves as a whole crosses the edge, which is as stiff as a pyramid of this weight.
  constexpr double kEdgeWeight = 10;
  return caustic_stiffness(kEdgeWeight, rays.scales);
}

}  // namespace bumpfit
