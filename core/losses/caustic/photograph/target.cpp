// What a picture's stored values say about the camera that took it.
#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/caustic/scene.hpp"

namespace bumpfit {
namespace {

double brightest_channel(const Pixels& pixels, std::size_t i) {
  if (pixels.channels < 3) return pixels.value(i, 0);
  return std::max({pixels.value(i, 0), pixels.value(i, 1), pixels.value(i, 2)});
}

/// Returns the stored value from which on a pixel is clipped. A sensor may fill up below the
/// format's white, and its pixels then pile up at the picture's greatest value.
double clipping_level(const Pixels& pixels) {
  // Compression scatters clipped pixels by this much below the limit.
  constexpr double kScatter = 0.02;
  // Fewer pixels than this share the greatest value by chance.
  constexpr std::size_t kPile = 4;
  double most = 0;
  std::size_t count = 0;
  for (std::size_t i = 0; i < pixels.columns * pixels.rows; ++i) {
    const double value = brightest_channel(pixels, i);
    if (value > most) count = 0;
    most = std::max(most, value);
    count += value == most ? 1 : 0;
  }
  return count >= kPile || most == 1 ? (1 - kScatter) * most : kInfinity;
}

/// Returns, for each pixel of the target, whether the test holds anywhere in it.
template <class Test>
std::vector<bool> touched(const Pixels& pixels, const Raster& target, const Test& test) {
  Pixels marks{pixels.columns,
               pixels.rows,
               1,
               1,
               std::vector<std::uint16_t>(pixels.columns * pixels.rows),
               pixels.orientation};
  for (std::size_t i = 0; i < marks.samples.size(); ++i) marks.samples[i] = test(i) ? 1 : 0;
  const Raster shares = light_of(marks, std::max(target.columns, target.rows), false);
  return mapped(shares.values, [](double share) { return share > 0; });
}

}  // namespace

Photograph photograph_of(const LossContext& context, const PlacedPicture& target) {
  const Pixels& pixels = target_pixels(context);
  const Raster& light = target.picture;
  const double level = clipping_level(pixels);
  Photograph photograph{light, {}, touched(pixels, light, [&](std::size_t i) {
                          return brightest_channel(pixels, i) >= level;
                        })};
  const std::vector<bool> is_transparent = touched(pixels, light, [&](std::size_t i) {
    return pixels.channels % 2 == 0 && pixels.value(i, pixels.channels - 1) < 1;
  });
  Range seen{kInfinity, -kInfinity};
  for (std::size_t i = 0; i < light.values.size(); ++i) {
    const std::size_t x = i % light.columns;
    const std::size_t y = i / light.columns;
    // The outermost pixels exchange light with whatever lies beyond the photograph.
    const bool is_outermost = x == 0 || y == 0 || x + 1 == light.columns || y + 1 == light.rows;
    photograph.weights.push_back(is_outermost || is_transparent[i] ? 0 : target.weight(i));
    if (photograph.weights[i] > 0) seen.include(light.values[i]);
  }
  if (!(seen.size() > 1e-9 * seen.high)) {
    throw InputError(
        context.entry().target.name,
        R"(is evenly bright, so there is nothing to measure; check the exposure, "resolution" and "mask")");
  }
  return photograph;
}

bool looks_measured(const Pixels& pixels) {
  // A drawing's darkest pixels have less than this share of its median.
  constexpr double kLeastFloor = 0.05;
  constexpr double kDarkest = 0.01;
  std::vector<double> values;
  std::size_t changes = 0;
  for (std::size_t i = 0; i < pixels.columns * pixels.rows; ++i) {
    values.push_back(brightest_channel(pixels, i));
    changes += i > 0 && values[i] != values[i - 1] ? 1 : 0;
  }
  return 2 * changes > values.size() &&
         quantile(values, kDarkest) > kLeastFloor * quantile(values, 0.5);
}

}  // namespace bumpfit
