#include "core/io/preview/canvas.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

std::vector<int> code_points(std::string_view text) {
  std::vector<int> points;
  for (const unsigned char byte : text) {
    const int ones = std::countl_one(byte);
    if (ones == 1 && !points.empty()) {
      points.back() = (points.back() & 0xFFFF) << 6 | (byte & 0x3F);
    } else {
      points.push_back(byte & (0x7F >> ones));
    }
  }
  return points;
}

}  // namespace

Canvas::Canvas(int width, int height, Colour background)
    : width_(width), height_(height), pixels_(std::size_t{3} * width * height) {
  unclip();
  fill(clip_, background);
}

void Canvas::unclip() {
  clip_ = {{0, 0}, {static_cast<double>(width_), static_cast<double>(height_)}};
}

void Canvas::blend(int x, int y, Colour colour, double opacity) {
  if (x < clip_.low.x || y < clip_.low.y || x >= clip_.high.x || y >= clip_.high.y) return;
  for (std::size_t k = 0; k < colour.size(); ++k) {
    std::uint8_t& channel = pixels_[3 * (static_cast<std::size_t>(y) * width_ + x) + k];
    const double mixed = channel + opacity * (colour[k] - channel);
    channel = static_cast<std::uint8_t>(mixed > 0 ? std::min(mixed + 0.5, 255.0) : 0);
  }
}

void Canvas::fill(const Box& box, Colour colour) {
  for (auto y = static_cast<int>(box.low.y); y < box.high.y; ++y) {
    for (auto x = static_cast<int>(box.low.x); x < box.high.x; ++x) blend(x, y, colour);
  }
}

void Canvas::line(Point from, Point to, Colour colour, double width, double opacity) {
  const Point along = to - from;
  const double squared = dot(along, along);
  if (!is_finite(squared)) return;
  const Box box = bounding_box(std::array{from, to});
  const Range xs{clip_.low.x, clip_.high.x};
  const Range ys{clip_.low.y, clip_.high.y};
  for (auto y = static_cast<int>(ys.clamp(box.low.y - width)); y < ys.clamp(box.high.y + width);
       ++y) {
    for (auto x = static_cast<int>(xs.clamp(box.low.x - width)); x < xs.clamp(box.high.x + width);
         ++x) {
      const Point p = Point{x + 0.5, y + 0.5} - from;
      const double t = squared > 0 ? std::clamp(dot(p, along) / squared, 0.0, 1.0) : 0;
      const double cover = std::min(width / 2 + 0.5 - length(p - t * along), 1.0);
      if (cover > 0) blend(x, y, colour, cover * opacity);
    }
  }
}

void Canvas::text(Point at, std::string_view text, double size, Colour colour, Align align) {
  const std::vector<int> letters = code_points(text);
  double width = 0;
  for (const int letter : letters) width += font_.advance(letter, size);
  double pen = at.x - (align == Align::kLeft ? 0 : align == Align::kCenter ? width / 2 : width);
  for (const int letter : letters) {
    const double whole = std::floor(pen);
    const Glyph glyph = font_.draw(letter, size, pen - whole);
    for (int i = 0; i < glyph.columns * glyph.rows; ++i) {
      blend(static_cast<int>(whole) + glyph.left + i % glyph.columns,
            static_cast<int>(at.y) + glyph.top + i / glyph.columns, colour, glyph.cover[i] / 255.0);
    }
    pen += font_.advance(letter, size);
  }
}

std::string Canvas::png() const { return encode_rgb_png(width_, height_, pixels_.data()); }

}  // namespace bumpfit
