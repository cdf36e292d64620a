// A picture as it is stored, and as linear light.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/names.hpp"
#include "core/base/parallel.hpp"
#include "core/geometry/raster.hpp"

namespace bumpfit {

/// How stored values stand for light.
enum class Encoding { kSrgb, kLinear };
inline constexpr Names<Encoding, 2> kEncodingNames = {
    {{"srgb", Encoding::kSrgb}, {"linear", Encoding::kLinear}}};

/// How a picture's transparency stands for light.
enum class Alpha { kOnBlack, kOnWhite, kShapes };
inline constexpr Names<Alpha, 3> kAlphaNames = {
    {{"on_black", Alpha::kOnBlack}, {"on_white", Alpha::kOnWhite}, {"shapes", Alpha::kShapes}}};

/// What a picture's file may state about how it is to be shown.
enum class PictureTag { kOrientation, kWhiteIsZero, kPremultiplied, kDisplayWindow };
inline constexpr Names<PictureTag, 4> kPictureTagNames = {
    {{"orientation", PictureTag::kOrientation},
     {"white_is_zero", PictureTag::kWhiteIsZero},
     {"premultiplied", PictureTag::kPremultiplied},
     {"display_window", PictureTag::kDisplayWindow}}};

struct PictureOptions {
  std::vector<PictureTag> ignored{};
  /// Values that are data, or whose encoding the config gives, take no colour profile or gamma.
  bool uses_profile = true;
  bool is_light = true;  ///< Only light can show where a premultiplied alpha is 0.
};

/// Holds stored values, row 0 first. The channels are grey or RGB, then alpha if their number is
/// even.
struct Pixels {
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::size_t channels = 1;
  int brightest = 255;
  std::vector<std::uint16_t> samples;
  std::size_t orientation = 1;  ///< This is EXIF's code for how to turn them, and 1 leaves them.
  std::vector<float> floats{};  ///< A picture has these or the samples. They may be any number.
  Encoding encoding = Encoding::kSrgb;  ///< This is the usual one for its format.

  /// Whole numbers come back as a share of the brightest, and floats as they are.
  [[nodiscard]] double value(std::size_t pixel, std::size_t channel) const {
    const std::size_t i = pixel * channels + channel;
    return floats.empty() ? static_cast<double>(samples[i]) / brightest : floats[i];
  }
};

/// The weights are those of sRGB.
inline double luminance(double red, double green, double blue) {
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/// These are sRGB's transfer function, from IEC 61966-2-1, and its inverse.
double from_srgb(double stored);
double to_srgb(double light);

/// Decodes a picture to luminance from 0 to 1, and box-filters it to `resolution` pixels on its
/// longer side. Floats above 1 scale the whole picture down. `invert` flips the stored values
/// first. It leaves the ground as `alpha` has it, but swaps the shapes and the ground of kShapes.
Raster light_of(const Pixels& pixels, std::size_t resolution, bool invert,
                std::optional<Encoding> encoding = {}, Alpha alpha = Alpha::kOnBlack);

/// Box-filters light to `resolution` pixels on its longer side.
Raster resampled(const Raster& light, std::size_t resolution);
/// Box-filters values to this size, whatever their own shape.
Raster resampled(const Raster& values, std::size_t columns, std::size_t rows);

/// Row y of a grid starts at first + y stride.
struct RowLayout {
  int columns, rows, first, stride;
};

/// The taps are symmetric, and the grid is 0 beyond its edges.
template <class T>
void filter_rows_and_columns(std::vector<T>& grid, RowLayout at, const std::vector<double>& taps) {
  const int half = static_cast<int>(taps.size()) / 2;
  for (const bool is_across : {true, false}) {
    const std::vector<T> from = std::exchange(grid, std::vector<T>(grid.size()));
    parallel_for(at.rows, [&](int y) {
      const int row = at.first + y * at.stride;
      for (int k = -half; k <= half; ++k) {
        const int dx = is_across ? k : 0;
        if (y + k - dx < 0 || y + k - dx >= at.rows) continue;
        const auto tap = static_cast<T>(taps[k + half]);
        for (int x = std::max(-dx, 0); x < std::min(at.columns - dx, at.columns); ++x)
          grid[row + x] += tap * from[row + (k - dx) * at.stride + x + dx];
      }
    });
  }
}

/// Blurs by a Gaussian of `sigma` pixels. What lies beyond the edges counts as 0.
Raster blurred(Raster light, double sigma);

/// Returns the number of connected regions that stand out clearly from the picture's median.
std::size_t count_blobs(const Raster& light);

}  // namespace bumpfit
