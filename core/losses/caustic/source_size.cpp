#include "core/losses/caustic/source_size.hpp"

#include "core/geometry/picture.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {

Raster sharpened_for(const OpticalBench& bench, Raster picture) {
  // The band between these two multiples of the blur's deviation is raised by this share. That is
  // close to the least-squares filter for sources of full, half and no size, weighed 8 to 2 to 1.
  constexpr Range kBand{0.6, 1.3};
  constexpr double kBoost = 1.25;
  // An edge is first softened by this multiple, or the detail's cells would ripple along it.
  constexpr double kSoftening = 0.3;
  if (!bench.light.has_size()) return picture;
  const std::vector<Point> image = source_image(bench);
  Point squares;
  for (const Point p : image) squares = squares + Point{p.x * p.x, p.y * p.y};
  // An oblique screen stretches the blur, and the narrower way would ring first.
  const double sigma =
      std::sqrt(std::min(squares.x, squares.y) / static_cast<double>(image.size())) /
      bench.film.size().x * static_cast<double>(picture.columns);
  picture = blurred(std::move(picture), kSoftening * sigma);
  const Raster fine = blurred(picture, kBand.low * sigma);
  const Raster coarse = blurred(picture, kBand.high * sigma);
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    double& value = picture.values[i];
    value = std::max(value + kBoost * (fine.values[i] - coarse.values[i]), 0.0);
  }
  return picture;
}

}  // namespace bumpfit
