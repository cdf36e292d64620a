#include "core/io/preview/font.hpp"

#include <ft2build.h>
#include FT_FREETYPE_H

#include <cmath>
#include <stdexcept>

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

struct Font::Face {
  std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> library{nullptr, FT_Done_FreeType};
  FT_Face face = nullptr;  ///< The library frees it.
};

Font::Font() : face_(std::make_unique<Face>()) {
  FT_Library library = nullptr;
  check_font(FT_Init_FreeType(&library));
  face_->library.reset(library);
  const auto size = reinterpret_cast<std::intptr_t>(bumpfit_font_end) -
                    reinterpret_cast<std::intptr_t>(bumpfit_font_data);
  check_font(FT_New_Memory_Face(library, bumpfit_font_data, size, 0, &face_->face));
}

Font::~Font() = default;

double Font::advance(int letter, double size) {
  FT_Face face = face_->face;
  check_font(FT_Load_Char(face, letter, FT_LOAD_NO_SCALE));
  return size * static_cast<double>(face->glyph->metrics.horiAdvance) / face->units_per_EM;
}

Glyph Font::draw(int letter, double size, double shift) {
  FT_Face face = face_->face;
  FT_Vector pen{in_64ths(shift), 0};
  FT_Set_Transform(face, nullptr, &pen);
  check_font(FT_Set_Char_Size(face, 0, in_64ths(size), 72, 72));
  check_font(FT_Load_Char(face, letter, FT_LOAD_RENDER | FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP));
  const FT_Bitmap& bitmap = face->glyph->bitmap;
  Glyph glyph{face->glyph->bitmap_left,
              -face->glyph->bitmap_top,
              static_cast<int>(bitmap.width),
              static_cast<int>(bitmap.rows),
              {}};
  for (std::ptrdiff_t y = 0; y < glyph.rows; ++y) {
    const unsigned char* row = bitmap.buffer + y * bitmap.pitch;
    glyph.cover.insert(glyph.cover.end(), row, row + glyph.columns);
  }
  return glyph;
}

}  // namespace bumpfit
