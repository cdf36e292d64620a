#include "core/losses/caustic/spots/loss.hpp"

#include <cmath>

namespace bumpfit {

SpotLoss::SpotLoss(const CausticScene& scene, const MovingSurface& surface, bool is_focused)
    : rays(make_facet_rays(scene, surface)),
      grid(GridShape::covering(rays.setting.columns, rays.setting.rows, kPyramidBorder)),
      has_foci(is_focused) {
  const PlacedPicture& target = scene.target;
  const Raster& picture = target.picture;
  double squares = 0;
  for (std::size_t i = 0; i < picture.values.size(); ++i)
    squares += target.weight(i) * picture.values[i] * picture.values[i];
  const double dark = CausticScene::kDarkShare * scene.film.peak;
  const int columns = rays.setting.columns;
  for (int i = 0; i < columns * grid.rows; ++i)
    pixels.push_back({static_cast<std::size_t>(grid.place(i % columns, i / columns))});
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const std::size_t y = rays.margin + picture.rows - 1 - i / picture.columns;
    SpotPixel& pixel = pixels[y * columns + rays.margin + i % picture.columns];
    pixel = {pixel.place, picture.values[i], std::sqrt(target.weight(i)) / std::sqrt(squares),
             picture.values[i] < dark ? 1 - target.weight(i) : 1};
  }
}

std::size_t SpotLoss::first_level(double relaxation) const {
  // A focus has the least energy on a corner between pixels, which would pin it there.
  constexpr double kLevelsHiddenFromFoci = 3;
  return has_foci ? std::lround(kLevelsHiddenFromFoci * relaxation * relaxation) : 0;
}

}  // namespace bumpfit
