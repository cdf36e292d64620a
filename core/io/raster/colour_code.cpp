#include "core/io/raster/colour_code.hpp"

#include <algorithm>
#include <array>
#include <bitset>

#include "core/geometry/mesh.hpp"

namespace bumpfit {
namespace {

/// Red is a tile's leading digit. The Earth's heights leave it at most 2 in Terrain-RGB, and from
/// 85 to 162 in Terrarium, where it changes every 256 m.
bool looks_like_tile(const std::array<Range, 3>& channel) {
  const auto& [red, green, blue] = channel;
  return (red.high <= 2 || (red.low >= 85 && red.high <= 162)) &&
         std::max(green.size(), blue.size()) > 4 * red.size();
}

/// Counts the cells of a cube of colours that some pixel falls into.
template <std::size_t kSide>
struct ColourCells {
  std::bitset<kSide * kSide * kSide> used;

  /// Returns whether the cell is a new one.
  bool add(const std::array<std::size_t, 3>& bytes) {
    const auto cell = [&](std::size_t k) { return bytes[k] * kSide / 256; };
    auto bit = used[(cell(0) * kSide + cell(1)) * kSide + cell(2)];
    const bool is_new = !bit;
    bit = true;
    return is_new;
  }
};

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
  constexpr std::size_t kVivid = 96;
  if (pixels.channels < 3) return false;
  std::array<Range, 3> channel{};
  channel.fill({kInfinity, -kInfinity});
  ColourCells<8> coarse;
  ColourCells<32> fine;
  std::vector<Vec3> colours;
  std::size_t chroma = 0;
  for (std::size_t i = 0; i < pixels.samples.size(); i += pixels.channels) {
    if (pixels.channels == 4 && pixels.samples[i + 3] == 0) continue;
    std::array<std::size_t, 3> bytes{};
    for (std::size_t k = 0; k < 3; ++k) {
      bytes[k] = pixels.samples[i + k] >> (pixels.brightest > UINT8_MAX ? 8 : 0);
      channel[k].include(static_cast<double>(bytes[k]));
    }
    chroma = std::max(chroma, std::ranges::max(bytes) - std::ranges::min(bytes));
    coarse.add(bytes);
    if (fine.add(bytes))
      colours.push_back({static_cast<double>(bytes[0]), static_cast<double>(bytes[1]),
                         static_cast<double>(bytes[2])});
  }
  if (chroma == 0) return false;
  const double growth =
      static_cast<double>(fine.used.count()) / static_cast<double>(coarse.used.count());
  return (pixels.brightest == UINT8_MAX && looks_like_tile(channel)) ||
         (chroma > kVivid && coarse.used.count() <= kLongestScale &&
          kCurveGrowth.clamp(growth) == growth && !is_tint(colours));
}

}  // namespace bumpfit
