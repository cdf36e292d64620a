#include "core/losses/caustic/spots/loss.hpp"

#include <cmath>

namespace bumpfit {
namespace {

std::vector<SpotPixel> spot_pixels(const PlacedPicture& target, std::size_t margin) {
  const Raster& picture = target.picture;
  double squares = 0;
  for (std::size_t i = 0; i < picture.values.size(); ++i)
    squares += target.weight(i) * picture.values[i] * picture.values[i];
  const double dark = CausticScene::kDarkShare * std::ranges::max(picture.values);
  const std::size_t columns = picture.columns + 2 * margin;
  std::vector<SpotPixel> pixels(columns * (picture.rows + 2 * margin), {0, 0, 0});
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const std::size_t y = margin + picture.rows - 1 - i / picture.columns;
    pixels[y * columns + margin + i % picture.columns] = {
        picture.values[i], std::sqrt(target.weight(i)) / std::sqrt(squares),
        picture.values[i] < dark ? 1 - target.weight(i) : 1};
  }
  return pixels;
}

}  // namespace

SpotLoss::SpotLoss(const CausticScene& scene, const MovingSurface& surface, bool is_focused)
    : rays(make_facet_rays(scene, surface)),
      pixels(spot_pixels(scene.target, rays.margin)),
      has_foci(is_focused) {}

std::size_t SpotLoss::first_level(double relaxation) const {
  // A focus has the least energy on a corner between pixels, which would pin it there.
  constexpr double kLevelsHiddenFromFoci = 3;
  return has_foci ? std::lround(kLevelsHiddenFromFoci * relaxation * relaxation) : 0;
}

}  // namespace bumpfit
