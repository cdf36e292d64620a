#include "core/preview/picture_panel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/preview/theme.hpp"

namespace bumpfit {
namespace {

double white_of(const Scene& scene) {
  const auto* caustic = std::get_if<CausticScene>(&scene);
  return caustic != nullptr ? std::ranges::max(caustic->target.picture.values) : 1;
}

template <class ColourAt>
void paint(Canvas& canvas, Point corner, double side, const Raster& picture,
           const ColourAt& colour_at) {
  const Point size = fitted_size(picture, side);
  const auto columns = static_cast<std::size_t>(size.x);
  const auto rows = static_cast<std::size_t>(size.y);
  const auto left = static_cast<std::size_t>(corner.x + (side - size.x) / 2);
  for (std::size_t y = 0; y < rows; ++y) {
    for (std::size_t x = 0; x < columns; ++x) {
      canvas.blend(
          static_cast<int>(left + x), static_cast<int>(corner.y) + static_cast<int>(y),
          colour_at(y * picture.rows / rows * picture.columns + x * picture.columns / columns));
    }
  }
}

}  // namespace

Point fitted_size(const Raster& picture, double side) {
  const double scale = side / static_cast<double>(std::max(picture.columns, picture.rows));
  return {std::ceil(scale * static_cast<double>(picture.columns) - 1e-6),
          std::ceil(scale * static_cast<double>(picture.rows) - 1e-6)};
}

void paint_light(Canvas& canvas, Point corner, double side, const Scene& scene,
                 std::span<const double> light) {
  const double white = white_of(scene);
  paint(canvas, corner, side, target_of(scene)->picture, [&](std::size_t i) {
    if (std::isnan(light[i])) return theme::kRule;
    const double v = std::clamp(light[i] / white, 0.0, 1.0);
    const double grey = 255 * (v <= 0.0031308 ? 12.92 * v : 1.055 * std::pow(v, 1 / 2.4) - 0.055);
    return Colour{grey, grey, grey};
  });
}

void paint_error(Canvas& canvas, Point corner, double side, const Scene& scene,
                 std::span<const double> light, double worst) {
  const Raster& target = target_of(scene)->picture;
  const double scale = 0.5 / (worst * white_of(scene));
  paint(canvas, corner, side, target, [&](std::size_t i) {
    return std::isnan(light[i])
               ? theme::kRule
               : theme::colour_at(theme::kErrors, 0.5 + scale * (light[i] - target.values[i]));
  });
}

std::string sweep_png(const Job& job, std::span<const SweepStop> stops) {
  constexpr double kSide = 256;
  constexpr double kGap = 14;
  constexpr double kLabel = 26;
  const std::size_t columns =
      1 + std::ranges::count(stops.subspan(1), stops.front().loss, &SweepStop::loss);
  const auto corner_of = [&](std::size_t column, std::size_t row) {
    return Point{kGap + static_cast<double>(column) * (kSide + kGap),
                 kLabel + kGap + static_cast<double>(row) * (kSide + kLabel + kGap)};
  };
  const Point end = corner_of(columns, stops.size() / columns);
  Canvas canvas(static_cast<int>(end.x), static_cast<int>(end.y - kLabel), theme::kPaper);
  for (std::size_t i = 0; i < stops.size(); ++i) {
    const Point corner = corner_of(i % columns, i / columns);
    canvas.text(corner - Point{0, 8}, fmt::format("{:.4g} {}", stops[i].distance, job.config.units),
                theme::kTitle, theme::kInk);
    canvas.text(corner + Point{kSide, -8},
                fmt::format("error {:.3f}", stops[i].check.scores[0].value), theme::kLabel,
                theme::kFaintInk, Align::kRight);
    paint_light(canvas, corner, kSide, job.scenes[stops[i].loss], stops[i].check.image);
  }
  return canvas.png();
}

}  // namespace bumpfit
