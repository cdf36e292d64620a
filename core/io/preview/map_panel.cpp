#include <fmt/format.h>

#include <cmath>

#include "core/base/groups.hpp"
#include "core/field/frame.hpp"
#include "core/geometry/sampling.hpp"
#include "core/io/preview/panels.hpp"
#include "core/io/preview/theme.hpp"

namespace bumpfit {

MapPanel::MapPanel(const Design& design, std::vector<Triangle> triangles, Point frame_size)
    : design_(design),
      triangles_(std::move(triangles)),
      box_(bounding_box(design.problem.points)),
      pixel_(std::max(box_.size().x / frame_size.x, box_.size().y / frame_size.y)),
      columns_(std::max(1, static_cast<int>(std::lround(box_.size().x / pixel_)))),
      rows_(std::max(1, static_cast<int>(std::lround(box_.size().y / pixel_)))) {}

std::vector<double> MapPanel::resample(std::span<const double> values) const {
  const std::vector<Point> pixels = row_by_row(columns_, rows_, [&](double x, double y) {
    return Point{box_.low.x + (x + 0.5) / columns_ * box_.size().x,
                 box_.high.y - (y + 0.5) / rows_ * box_.size().y};
  });
  return sample_surface(design_.problem.points, values, triangles_, pixels);
}

Point MapPanel::slope_at(std::span<const double> pixels, int x, int y) const {
  const auto at = [&](int column, int row) {
    const std::size_t line = std::clamp(row, 0, rows_ - 1);
    return pixels[line * columns_ + std::clamp(column, 0, columns_ - 1)];
  };
  const Point slope{at(x + 1, y) - at(x - 1, y), at(x, y + 1) - at(x, y - 1)};
  return is_finite(slope.x + slope.y) ? 0.5 * slope : Point{};
}

double MapPanel::relief_gain(std::span<const double> pixels) const {
  double squares = 0;
  for (int y = 0; y < rows_; ++y) {
    for (int x = 0; x < columns_; ++x) squares += std::pow(length(slope_at(pixels, x, y)), 2);
  }
  const Range range = range_of(pixels);
  const bool is_flat = range.high - range.low <= 1e-12 * std::abs(range.high) || squares == 0;
  return is_flat ? 0 : 0.5 / std::sqrt(squares / static_cast<double>(pixels.size()));
}

void MapPanel::paint(Canvas& canvas, Point corner, std::span<const double> pixels, Range range,
                     std::span<const Colour> colours, double relief_gain) const {
  for (int y = 0; y < rows_; ++y) {
    for (int x = 0; x < columns_; ++x) {
      const double value = pixels[static_cast<std::size_t>(y) * columns_ + x];
      Colour colour = theme::kRule;
      if (!std::isnan(value)) {
        const double span = range.high - range.low;
        colour = theme::colour_at(colours, span > 0 ? (value - range.low) / span : 0.5);
        const Point slope = relief_gain * slope_at(pixels, x, y);
        const double lit = (1 + 0.7 * (slope.x + slope.y)) /
                           std::sqrt(1 + dot(slope, slope));  // The light is at the top left.
        for (double& channel : colour) channel *= 0.55 + 0.45 * std::max(lit, 0.0);
      }
      canvas.blend(static_cast<int>(corner.x) + x, static_cast<int>(corner.y) + y, colour);
    }
  }
}

Point MapPanel::pixel_of(Point place) const {
  const Point from_low = 1 / pixel_ * (place - design_.problem.scales.origin - box_.low);
  return {from_low.x, rows_ - from_low.y};
}

bool MapPanel::has_room_for_outlines(std::span<const Bump> bumps) const {
  // Lines that cover more than this share of the map can no longer be told apart.
  constexpr double kMostInk = 0.3;
  const double reach = design_.problem.shape.half_width() / pixel_;
  double ink = 0;
  for (const Bump& bump : bumps)
    ink += std::min(kPi * reach * (bump.radius_u + bump.radius_v), 2.0 * (columns_ + rows_));
  return ink <= kMostInk * columns_ * rows_;
}

void MapPanel::mark_centers(Canvas& canvas, Point corner, std::span<const Bump> bumps) const {
  // The dots cover about this share of the map, and their widths in pixels stay in this range.
  constexpr double kInk = 0.12;
  constexpr Range kWidths{0.7, 7};
  double sizes = 0;
  for (const Bump& bump : bumps) sizes += std::sqrt(bump.radius_u * bump.radius_v);
  canvas.clip_to({corner, corner + size()});
  for (const Bump& bump : bumps) {
    const Point at = corner + pixel_of(bump.center);
    const double area = kInk * columns_ * rows_ * std::sqrt(bump.radius_u * bump.radius_v) / sizes;
    canvas.line(at, at, bump.amplitude < 0 ? theme::kCool : theme::kWarm,
                kWidths.clamp(std::sqrt(area)), 1);
  }
  canvas.unclip();
}

void MapPanel::outline(Canvas& canvas, Point corner, std::span<const Bump> bumps) const {
  const double reach = design_.problem.shape.half_width() / pixel_;
  const double opacity = std::clamp(12 / std::sqrt(static_cast<double>(bumps.size())), 0.5, 0.9);
  canvas.clip_to({corner, corner + size()});
  for (const Bump& bump : bumps) {
    const Point at = corner + pixel_of(bump.center);
    const Point u = reach * bump.radius_u * direction_of(bump);
    const Point v = reach * bump.radius_v * turned_left(direction_of(bump));
    const auto on_canvas = [&](Point offset) { return at + Point{offset.x, -offset.y}; };
    const int sides = static_cast<int>(std::clamp(length(u) + length(v), 6.0, 64.0));
    const Colour colour = bump.amplitude < 0 ? theme::kCool : theme::kWarm;
    Point last = on_canvas(u);
    for (int k = 1; k <= sides; ++k) {
      const double turn = 2 * kPi * k / sides;
      const Point next = on_canvas(std::cos(turn) * u + std::sin(turn) * v);
      canvas.line(last, next, colour, 1, opacity);
      last = next;
    }
    canvas.line(at, at, colour, 3 * opacity, opacity);
  }
  canvas.unclip();
}

void MapPanel::mark(Canvas& canvas, Point corner, std::span<const Point> places,
                    Colour colour) const {
  const double reach = std::max(places.size() < 100 ? 3 : 1.0, design_.domain.spacing / pixel_ / 2);
  canvas.clip_to({corner, corner + size()});
  for (const Point place : places) {
    const Point at = corner + pixel_of(place);
    canvas.fill({at - Point{reach, reach}, at + Point{reach, reach}}, colour);
  }
  canvas.unclip();
}

void draw_colour_bar(Canvas& canvas, const Box& bar, Range range, std::span<const Colour> colours,
                     std::string_view units) {
  for (int x = 0; x < bar.size().x; ++x) {
    canvas.fill({{bar.low.x + x, bar.low.y}, {bar.low.x + x + 1, bar.high.y}},
                theme::colour_at(colours, x / bar.size().x));
  }
  // The labels get enough digits to tell the two ends apart.
  const double depth =
      std::max(std::abs(range.low), std::abs(range.high)) / (range.high - range.low);
  const int digits =
      is_finite(depth) ? std::clamp(4 + static_cast<int>(std::log10(depth)), 4, 12) : 4;
  const auto label = [&](double x, const std::string& text, Align align) {
    canvas.text({x, bar.high.y + 16}, text, theme::kLabel, theme::kFaintInk, align);
  };
  label(bar.low.x, fmt::format("{:.{}g}", range.low, digits), Align::kLeft);
  label(bar.middle().x, std::string(units), Align::kCenter);
  label(bar.high.x, fmt::format("{:.{}g}", range.high, digits), Align::kRight);
}

}  // namespace bumpfit
