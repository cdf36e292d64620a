#include "core/geometry/picture.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"

namespace bumpfit {
namespace {

Raster turned_upright(Raster stored, std::size_t orientation) {
  const bool flips_columns = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool flips_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  stored.flip(flips_columns, flips_rows);
  if (orientation < 5) return stored;
  const std::size_t rows = stored.rows;
  const auto transposed = [&](Index i) {
    return stored.values[i % rows * stored.columns + i / rows];
  };
  return {rows, stored.columns, by_index(stored.values.size(), transposed)};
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

/// Returns an empty raster of the same shape, with `resolution` pixels on its longer side.
Raster scaled_to(std::size_t resolution, std::size_t columns, std::size_t rows) {
  const std::size_t longer = std::max(columns, rows);
  const auto scaled = [&](std::size_t side) {
    return std::max<std::size_t>((2 * side * resolution + longer) / (2 * longer), 1);
  };
  return {scaled(columns), scaled(rows), {}};
}

/// Fills an empty picture with the values that value_at(i) gives, row by row.
template <class ValueAt>
Raster box_filtered(std::size_t columns, std::size_t rows, Raster picture,
                    const ValueAt& value_at) {
  picture.values.resize(picture.columns * picture.rows);
  for (std::size_t y = 0; y < rows; ++y) {
    std::vector<double> row(picture.columns);
    for (std::size_t x = 0; x < columns; ++x) {
      const double light = value_at(y * columns + x);
      spread(x, columns, picture.columns,
             [&](std::size_t k, double share) { row[k] += share * light; });
    }
    spread(y, rows, picture.rows, [&](std::size_t k, double share) {
      for (std::size_t x = 0; x < row.size(); ++x)
        picture.values[k * row.size() + x] += share * row[x];
    });
  }
  return picture;
}

}  // namespace

Raster blurred(Raster light, double sigma) {
  const auto reach = static_cast<int>(std::lround(4 * sigma));
  std::vector<double> taps =
      by_index(2 * reach + 1, [&](int k) { return bell(std::pow((k - reach) / sigma, 2)); });
  for (const double total = sum_of(taps); double& tap : taps) tap /= total;
  const auto columns = static_cast<int>(light.columns);
  filter_rows_and_columns(light.values, {columns, static_cast<int>(light.rows), 0, columns}, taps);
  return light;
}

Raster resampled(const Raster& light, std::size_t resolution) {
  const Raster size = scaled_to(resolution, light.columns, light.rows);
  return resampled(light, size.columns, size.rows);
}

Raster resampled(const Raster& values, std::size_t columns, std::size_t rows) {
  return box_filtered(values.columns, values.rows, {columns, rows, {}},
                      [&](std::size_t i) { return values.values[i]; });
}

double from_srgb(double stored) {
  return stored <= 0.04045 ? stored / 12.92 : std::pow((stored + 0.055) / 1.055, 2.4);
}

double to_srgb(double light) {
  return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

Raster light_of(const Pixels& pixels, std::size_t resolution, bool invert,
                std::optional<Encoding> encoding, Alpha alpha) {
  const bool is_linear = encoding.value_or(pixels.encoding) == Encoding::kLinear;
  const auto decoded = [&](double stored, double white) {
    const double v = (invert ? white - stored : stored) / white;
    return is_linear ? v : from_srgb(v);
  };
  const std::vector<double> table = by_index(
      pixels.brightest + 1, [&](Index stored) { return decoded(stored, pixels.brightest); });
  float white = 1;
  for (const float value : pixels.floats) white = std::max(white, value);
  const auto linear = [&](std::size_t i) {
    return pixels.floats.empty() ? table[pixels.samples[i]]
                                 : decoded(std::max(pixels.floats[i], 0.0F), white);
  };
  const auto light_at = [&](std::size_t i) {
    const std::size_t at = i * pixels.channels;
    const double light =
        pixels.channels < 3 ? linear(at) : luminance(linear(at), linear(at + 1), linear(at + 2));
    if (pixels.channels % 2 != 0) return light;
    const double cover = std::clamp(pixels.value(i, pixels.channels - 1), 0.0, 1.0);
    if (alpha == Alpha::kShapes) return invert ? 1 - cover : cover;
    return light * cover + (alpha == Alpha::kOnWhite ? 1 - cover : 0);
  };
  return turned_upright(box_filtered(pixels.columns, pixels.rows,
                                     scaled_to(resolution, pixels.columns, pixels.rows), light_at),
                        pixels.orientation);
}

std::size_t count_blobs(const Raster& light) {
  // A blur of this many pixels keeps noise from breaking a spot up.
  constexpr double kBlur = 1;
  // A spot reaches at least this share of the way from the median to the brightest pixels.
  constexpr double kThreshold = 0.25;
  constexpr double kBrightest = 0.999;
  const Raster smooth = blurred(light, kBlur);
  const double level =
      std::lerp(quantile(smooth.values, 0.5), quantile(smooth.values, kBrightest), kThreshold);
  return region_sizes(smooth, [level](double value) { return value > level; }).size();
}

}  // namespace bumpfit
