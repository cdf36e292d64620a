#include "core/losses/caustic/photograph/loss.hpp"

#include "core/base/parallel.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/caustic/form.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {

PhotographLoss::PhotographLoss(const CausticScene& scene, const MovingSurface& surface)
    : is_dark_around(scene.aperture || scene.photograph.value().is_gapless) {
  // This share of the pixels may be dead, or dark by noise.
  constexpr double kDarkShare = 0.01;
  parallel_invoke([&] { rays[0] = make_facet_rays(scene, surface); },
                  [&] { rays[1] = make_facet_rays(scene, surface, wide_triangles(surface)); });
  const Photograph& photograph = scene.photograph.value();
  const Raster& light = photograph.light;
  columns = static_cast<int>(light.columns);
  rows = static_cast<int>(light.rows);
  double weights = 0;
  double mean = 0;
  for (std::size_t k = 0; k < light.values.size(); ++k) {
    const std::size_t i = (light.rows - 1 - k / light.columns) * light.columns + k % light.columns;
    pixels.push_back(
        {light.values[i], photograph.weights[i], photograph.is_clipped[i] ? 1.0 : 0.0});
    weights += photograph.weights[i];
    mean += photograph.weights[i] * light.values[i];
  }
  mean /= weights;
  variance = 0;
  std::vector<double> counted;
  for (PhotoPixel& pixel : pixels) {
    pixel.value /= mean;
    variance += pixel.weight / weights * (pixel.value - 1) * (pixel.value - 1);
    if (pixel.weight > 0) counted.push_back(pixel.value);
  }
  for (PhotoPixel& pixel : pixels) pixel.weight /= weights * variance;
  darkest = quantile(std::move(counted), kDarkShare);

  const double pixel = scene.target.pixel;
  const double area = std::abs(plate_per_pixel(scene, pixel));
  exposure = surface.area() / (area > 0 ? area : pixel * pixel) / kWholeLight;
}

CameraPrior PhotographLoss::prior(double relaxation) const {
  // Noise takes the darkest pixels this factor below the ambient light.
  constexpr double kNoiseAllowance = 1.2;
  // Some light must come through the part, or nothing would steer it.
  constexpr double kMostAmbient = 0.95;
  // The exact weight is too small to bias a fit. The soft one holds the ambient light, which would
  // otherwise give way to the facets' stray light and take the bumps' heights with it.
  constexpr double kExactWeight = 1e-5;
  constexpr double kSoftWeight = 1;
  const double ambient = min_of(darkest, kMostAmbient);
  return {{1 - ambient, ambient, 0},
          is_dark_around ? 1 : min_of(kNoiseAllowance * darkest, kMostAmbient),
          extrapolates(relaxation) ? kExactWeight : kSoftWeight};
}

Stiffness PhotographLoss::stiffness(LossForm) const {
  const double gain = prior(0).usual[Camera::kGain];
  return caustic_stiffness(
      far_weight_at(0), {rays[0].scales.lever * gain / std::sqrt(variance), rays[0].scales.cell});
}

}  // namespace bumpfit
