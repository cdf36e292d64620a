#include "core/io/preview/canvas.hpp"

#include <ft2build.h>
#include FT_FREETYPE_H
#include <unistr.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "core/io/raster/formats.hpp"

// The font is part of the program, so that a preview looks the same on every machine.
asm(".pushsection .rodata\n.balign 16\nbumpfit_font_data:\n.incbin \"" BUMPFIT_FONT_FILE
    "\"\nbumpfit_font_end:\n.popsection");
// NOLINTNEXTLINE(modernize-avoid-c-arrays,readability-isolate-declaration)
extern "C" __attribute__((visibility("hidden"))) const unsigned char bumpfit_font_data[],
    bumpfit_font_end[];

namespace bumpfit {
namespace {

void check_font(FT_Error error) {
  if (error != 0) throw std::logic_error("the built-in font cannot be drawn");
}

/// FreeType counts in 64ths of a pixel.
long in_64ths(double pixels) { return std::lround(64 * pixels); }

}  // namespace

Canvas::Canvas(int width, int height, Colour background)
    : width_(width), height_(height), pixels_(std::size_t{3} * width * height) {
  unclip();
  fill(clip_, background);
  FT_Library library = nullptr;
  check_font(FT_Init_FreeType(&library));
  freetype_.reset(library, FT_Done_FreeType);
  const auto size = reinterpret_cast<std::intptr_t>(bumpfit_font_end) -
                    reinterpret_cast<std::intptr_t>(bumpfit_font_data);
  check_font(FT_New_Memory_Face(library, bumpfit_font_data, size, 0, &font_));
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
  std::vector<ucs4_t> letters;
  while (!text.empty())
    text.remove_prefix(u8_mbtouc(&letters.emplace_back(),
                                 reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
  const FT_GlyphSlotRec& glyph = *font_->glyph;
  const auto advance = [&](ucs4_t letter) {
    check_font(FT_Load_Char(font_, letter, FT_LOAD_NO_SCALE));
    return size * static_cast<double>(glyph.metrics.horiAdvance) / font_->units_per_EM;
  };
  double width = 0;
  for (const ucs4_t letter : letters) width += advance(letter);
  double pen = at.x - (align == Align::kLeft ? 0 : align == Align::kCenter ? width / 2 : width);
  check_font(FT_Set_Char_Size(font_, 0, in_64ths(size), 72, 72));
  for (const ucs4_t letter : letters) {
    FT_Vector shift{in_64ths(pen - std::floor(pen)), 0};
    FT_Set_Transform(font_, nullptr, &shift);
    check_font(
        FT_Load_Char(font_, letter, FT_LOAD_RENDER | FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP));
    for (int y = 0; std::cmp_less(y, glyph.bitmap.rows); ++y) {
      for (int x = 0; std::cmp_less(x, glyph.bitmap.width); ++x)
        blend(static_cast<int>(std::floor(pen)) + glyph.bitmap_left + x,
              static_cast<int>(at.y) - glyph.bitmap_top + y, colour,
              glyph.bitmap.buffer[y * glyph.bitmap.pitch + x] / 255.0);
    }
    pen += advance(letter);
  }
}

std::string Canvas::png() const { return encode_rgb_png(width_, height_, pixels_.data()); }

}  // namespace bumpfit
