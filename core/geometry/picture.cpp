#include "core/geometry/picture.hpp"

#include <algorithm>
#include <cmath>

namespace bumpfit {
namespace {

Raster turned_upright(const Raster& stored, std::size_t orientation) {
  const bool transposed = orientation >= 5;
  const bool flips_columns = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool flips_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Raster shown = stored;
  if (transposed) std::swap(shown.columns, shown.rows);
  for (std::size_t i = 0; i < stored.values.size(); ++i) {
    const std::size_t x =
        flips_columns ? stored.columns - 1 - i % stored.columns : i % stored.columns;
    const std::size_t y = flips_rows ? stored.rows - 1 - i / stored.columns : i / stored.columns;
    shown.values[transposed ? x * shown.columns + y : y * shown.columns + x] = stored.values[i];
  }
  return shown;
}

/// Calls add(k, share) for each of `to` cells that cell i of `from` overlaps, with the share of
/// cell k that it covers.
template <class Add>
void spread(std::size_t i, std::size_t from, std::size_t to, const Add& add) {
  for (std::size_t k = i * to / from; k * from < (i + 1) * to; ++k) {
    const std::size_t common = std::min((i + 1) * to, (k + 1) * from) - std::max(i * to, k * from);
    add(k, static_cast<double>(common) / static_cast<double>(from));
  }
}

}  // namespace

Raster light_of(const Pixels& pixels, std::size_t resolution, bool invert) {
  std::vector<double> linear(pixels.brightest + 1);
  for (int stored = 0; stored <= pixels.brightest; ++stored) {
    const double v =
        static_cast<double>(invert ? pixels.brightest - stored : stored) / pixels.brightest;
    // This is sRGB's transfer function, from IEC 61966-2-1.
    linear[stored] = v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
  }
  const std::size_t longer = std::max(pixels.columns, pixels.rows);
  const auto scaled = [&](std::size_t side) {
    return std::max<std::size_t>((2 * side * resolution + longer) / (2 * longer), 1);
  };
  Raster picture{scaled(pixels.columns), scaled(pixels.rows), {}};
  picture.values.resize(picture.columns * picture.rows);
  for (std::size_t y = 0; y < pixels.rows; ++y) {
    std::vector<double> row(picture.columns);
    for (std::size_t x = 0; x < pixels.columns; ++x) {
      const std::uint16_t* at = &pixels.samples[(y * pixels.columns + x) * pixels.channels];
      double light = pixels.channels < 3 ? linear[at[0]]
                                         : luminance(linear[at[0]], linear[at[1]], linear[at[2]]);
      if (pixels.channels % 2 == 0)
        light *= static_cast<double>(at[pixels.channels - 1]) / pixels.brightest;
      spread(x, pixels.columns, picture.columns,
             [&](std::size_t k, double share) { row[k] += share * light; });
    }
    spread(y, pixels.rows, picture.rows, [&](std::size_t k, double share) {
      for (std::size_t x = 0; x < row.size(); ++x)
        picture.values[k * row.size() + x] += share * row[x];
    });
  }
  return turned_upright(picture, pixels.orientation);
}

}  // namespace bumpfit
