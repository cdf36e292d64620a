#include <fmt/format.h>

#include "core/io/preview/panels.hpp"
#include "core/io/preview/theme.hpp"

namespace bumpfit {

void draw_section(Canvas& canvas, const Box& frame, const Panel& panel) {
  constexpr int kRules = 4;
  const Box plot{frame.low + Point{44, 0}, frame.high};
  const auto place = [&](double along, double value) {
    return Point{plot.low.x + along * plot.size().x,
                 plot.high.y - (value - panel.range.low) / panel.range.size() * plot.size().y};
  };
  canvas.fill(plot, theme::kPanel);
  for (int k = 0; k <= kRules; ++k) {
    const double value = panel.range.low + panel.range.size() * k / kRules;
    canvas.line(place(0, value), place(1, value), theme::kRule);
    canvas.text(place(0, value) + Point{-8, 4}, fmt::format("{:.4g}", value), theme::kLabel,
                theme::kFaintInk, Align::kRight);
  }

  const Raster& image = panel.values;
  const bool is_across = panel.kind == Panel::Kind::kSectionAcross;
  const std::size_t count = is_across ? image.columns : image.rows;
  const auto pixel = [&](std::size_t k, std::size_t line) {
    return image.values[is_across ? line * count + k : (count - 1 - k) * image.columns + line];
  };
  // An even count of lines has two in the middle.
  const std::size_t lines = image.values.size() / count;
  const auto point = [&](std::size_t k) {
    return place((static_cast<double>(k) + 0.5) / static_cast<double>(count),
                 (pixel(k, (lines - 1) / 2) + pixel(k, lines / 2)) / 2);
  };
  for (std::size_t k = 1; k < count; ++k) canvas.line(point(k - 1), point(k), theme::kCool, 2);
}

}  // namespace bumpfit
