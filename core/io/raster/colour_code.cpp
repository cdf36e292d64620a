#include <algorithm>
#include <array>
#include <bitset>

#include "core/geometry/mesh.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

/// Red is a tile's leading digit. The Earth's heights leave it at most 2 in Terrain-RGB, and from
/// 85 to 162 in Terrarium, where it changes every 256 m.
bool looks_like_tile(const std::array<Range, 3>& channel) {
  const auto& [red, green, blue] = channel;
  return (red.high <= 2 || (red.low >= 85 && red.high <= 162)) &&
         std::max(green.size(), blue.size()) > 4 * red.size();
}

/// Returns the cell that a colour falls into, of a cube with `side` cells to an edge.
std::size_t colour_cell(const Vec3& bytes, std::size_t side) {
  const auto along = [&](std::size_t k) { return static_cast<std::size_t>(bytes[k]) * side / 256; };
  return (along(0) * side + along(1)) * side + along(2);
}

/// A tint, such as sepia, runs nearly straight from black to its brightest colour.
bool is_tint(const std::vector<Vec3>& colours) {
  // Toning bends it by less than this, out of 255.
  constexpr double kMostBend = 48;
  const Vec3 way = unit(std::ranges::max(colours, {}, [](const Vec3& c) { return length(c); }));
  return std::ranges::all_of(colours,
                             [&](const Vec3& c) { return length(cross(c, way)) < kMostBend; });
}

}  // namespace

bool looks_colour_coded(const Pixels& pixels) {
  // A scale is a curve through the cube of colours. It meets at most this many of 8 x 8 x 8 cells,
  // and about four times as many of a quarter that size, where a photograph meets far more.
  constexpr std::size_t kLongestScale = 48;
  constexpr Range kCurveGrowth{2.5, 7};
  // The colours of a scale differ from grey by more than this, and those of a faded picture not.
  constexpr double kVivid = 96;
  if (pixels.channels < 3) return false;
  std::array channel = {kEmptyRange, kEmptyRange, kEmptyRange};
  std::bitset<std::size_t{8} * 8 * 8> coarse;
  std::bitset<std::size_t{32} * 32 * 32> fine;
  std::vector<Vec3> colours;
  double chroma = 0;
  for (std::size_t i = 0; i < pixels.samples.size(); i += pixels.channels) {
    if (pixels.channels == 4 && pixels.samples[i + 3] == 0) continue;
    Vec3 bytes{};
    for (std::size_t k = 0; k < 3; ++k)
      channel[k].include(bytes[k] =
                             pixels.samples[i + k] >> (pixels.brightest > UINT8_MAX ? 8 : 0));
    chroma = std::max(chroma, range_of(bytes).size());
    if (fine[colour_cell(bytes, 32)]) continue;
    fine[colour_cell(bytes, 32)] = coarse[colour_cell(bytes, 8)] = true;
    colours.push_back(bytes);
  }
  if (chroma == 0) return false;
  const double growth = static_cast<double>(fine.count()) / static_cast<double>(coarse.count());
  return (pixels.brightest == UINT8_MAX && looks_like_tile(channel)) ||
         (chroma > kVivid && coarse.count() <= kLongestScale &&
          kCurveGrowth.clamp(growth) == growth && !is_tint(colours));
}

}  // namespace bumpfit
