// Takes the heights from a picture that has several bands.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "core/geometry/picture.hpp"
#include "core/geometry/raster.hpp"
#include "core/io/files/unsettled.hpp"

namespace bumpfit {

/// Returns one height for each pixel of interleaved bands, which may end with an alpha. Bands that
/// differ need a `band`, and `usual` serves for those that do not. Throws InputError.
template <class Sample>
std::vector<double> heights_of_bands(const std::vector<Sample>& samples, std::size_t bands,
                                     bool has_alpha, std::optional<int> band, int usual,
                                     const std::filesystem::path& file) {
  // Lossy compression tints grey by less than this share of its range.
  constexpr double kTint = 1.0 / 32;
  const std::size_t colours = bands - (has_alpha ? 1 : 0);
  const auto chosen = static_cast<std::size_t>(band.value_or(usual));
  if (chosen > colours)
    throw InputError(file, fmt::format(R"(has no band {}; lower "band")", chosen));
  std::vector<double> heights(samples.size() / bands, NAN);
  double difference = 0;
  for (std::size_t i = 0; i < heights.size(); ++i) {
    const auto at = [&](std::size_t k) { return static_cast<double>(samples[i * bands + k]); };
    if (has_alpha && !(at(colours) > 0)) continue;
    for (std::size_t k = 1; k < colours; ++k)
      difference = std::fmax(difference, std::abs(at(k) - at(0)));
    const bool is_colour = colours >= 3 && (at(0) != at(1) || at(0) != at(2));
    heights[i] = chosen != kGreyBand ? at(chosen - 1)
                 : is_colour         ? luminance(at(0), at(1), at(2))
                                     : at(0);
  }
  if (band || difference == 0 || difference <= kTint * range_of(heights).size()) return heights;
  throw UnsettledError(
      Setting::kBand, file,
      fmt::format(
          R"(its {} colours or bands differ; set "band" to the number of the one that )"
          R"(holds the heights, or to "grey" for the brightness. A web map's tile needs )"
          R"("encoding" set to "terrain-rgb" or "terrarium", and a colour scale cannot be read)",
          colours));
}

}  // namespace bumpfit
