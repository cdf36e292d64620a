#include "core/losses/transparency.hpp"

#include <algorithm>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

/// Opaque pixels that hang together.
struct OpaqueShape {
  std::size_t pixels = 0;
  std::size_t ink = 0;
  std::size_t outline = 0;  ///< This many border on the ground.
  /// The outline does not count here, as it may be blended with a former ground.
  bool has_light_inside = false;

  [[nodiscard]] bool is_dark() const { return 2 * ink > pixels && !has_light_inside; }
};

bool is_ink(const Pixels& pixels, std::size_t i, bool invert) {
  // This takes in the dark greys and blues of print, up to #404040.
  constexpr double kSrgbInk = 0.26;
  // A rendering may be dim all over, so its ink must be blacker.
  constexpr double kLinearInk = 0.005;
  const double stored = pixels.channels < 3
                            ? pixels.value(i, 0)
                            : luminance(pixels.value(i, 0), pixels.value(i, 1), pixels.value(i, 2));
  return (invert ? 1 - stored : stored) <
         (pixels.encoding == Encoding::kSrgb ? kSrgbInk : kLinearInk);
}

}  // namespace

std::optional<Alpha> alpha_for(const Pixels& pixels, bool invert) {
  // Dark shapes with less than this share of all outlines are specks, such as wisps of hair.
  constexpr double kSpeckShare = 0.1;
  if (pixels.channels % 2 != 0) return Alpha::kOnBlack;
  const std::size_t count = pixels.columns * pixels.rows;
  const auto cover = [&](std::size_t i) { return pixels.value(i, pixels.channels - 1); };
  double most = 0;
  for (std::size_t i = 0; i < count; ++i) most = std::max(most, cover(i));
  const auto is_opaque = [&](std::size_t i) { return cover(i) > most / 2; };

  std::vector<bool> is_left = by_index(count, is_opaque);
  double dark = 0;
  double light = 0;
  bool has_light_shape = false;
  for (std::size_t start = 0; start < count; ++start) {
    if (!is_left[start]) continue;
    OpaqueShape shape;
    take_region(is_left, pixels.columns, start, [&](std::size_t i, const auto& sides) {
      const bool is_outline = !std::ranges::all_of(sides, is_opaque);
      const bool is_dark = is_ink(pixels, i, invert);
      ++shape.pixels;
      shape.ink += is_dark ? 1 : 0;
      shape.outline += is_outline ? 1 : 0;
      shape.has_light_inside |= !is_dark && !is_outline;
    });
    (shape.is_dark() ? dark : light) += static_cast<double>(shape.outline);
    // Thin strokes break up into crumbs that are all outline.
    has_light_shape |= shape.has_light_inside;
  }
  if (dark <= kSpeckShare * (dark + light)) return Alpha::kOnBlack;
  if (has_light_shape || light > kSpeckShare * (dark + light)) return std::nullopt;
  // Whoever inverts light shapes wants them dark.
  return invert ? Alpha::kOnWhite : Alpha::kShapes;
}

}  // namespace bumpfit
