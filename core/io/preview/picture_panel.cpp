#include <algorithm>
#include <cmath>

#include "core/io/preview/panels.hpp"
#include "core/io/preview/theme.hpp"

namespace bumpfit {

Point fitted_size(const Raster& picture, double side) {
  const double scale = side / static_cast<double>(std::max(picture.columns, picture.rows));
  return {std::ceil(scale * static_cast<double>(picture.columns) - 1e-6),
          std::ceil(scale * static_cast<double>(picture.rows) - 1e-6)};
}

void paint_picture(Canvas& canvas, Point corner, double side, const Panel& panel) {
  const auto colour_of = [&](double value) {
    const double v = std::clamp((value - panel.range.low) / panel.range.size(), 0.0, 1.0);
    if (std::isnan(value)) return theme::kRule;
    if (panel.kind == Panel::Kind::kError) return theme::colour_at(theme::kErrors, v);
    if (panel.kind == Panel::Kind::kFalseColour) return theme::colour_at(theme::kFalseColours, v);
    const double grey = 255 * to_srgb(v);
    return Colour{grey, grey, grey};
  };
  // Light is averaged down, since picking pixels would hide what lies between them.
  const auto pixels = static_cast<std::size_t>(side);
  const auto fitted = [&](const Raster& values) {
    return std::max(values.columns, values.rows) > pixels ? resampled(values, pixels) : values;
  };
  const Raster picture = fitted(panel.values);
  const std::vector<Raster> channels = mapped(panel.colours, fitted);
  const Point size = fitted_size(panel.values, side);
  const auto columns = static_cast<std::size_t>(size.x);
  const auto rows = static_cast<std::size_t>(size.y);
  const auto left = static_cast<std::size_t>(corner.x + (side - size.x) / 2);
  for (std::size_t y = 0; y < rows; ++y) {
    for (std::size_t x = 0; x < columns; ++x) {
      const std::size_t i =
          y * picture.rows / rows * picture.columns + x * picture.columns / columns;
      Colour colour = colour_of(picture.values[i]);
      for (std::size_t k = 0; k < channels.size(); ++k)
        colour[k] = colour_of(channels[k].values[i])[k];
      canvas.blend(static_cast<int>(left + x), static_cast<int>(corner.y) + static_cast<int>(y),
                   colour);
    }
  }
}

}  // namespace bumpfit
