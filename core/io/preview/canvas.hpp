// An RGB picture with smooth lines and text.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/point.hpp"

struct FT_LibraryRec_;  // NOLINT(readability-identifier-naming): FreeType's name
struct FT_FaceRec_;     // NOLINT(readability-identifier-naming): FreeType's name

namespace bumpfit {

using Colour = std::array<double, 3>;  ///< It is sRGB from 0 to 255.

enum class Align { kLeft, kCenter, kRight };

/// Positions are in pixels from the top left corner.
class Canvas {
 public:
  Canvas(int width, int height, Colour background);

  /// Later drawing stays inside this box.
  void clip_to(const Box& box) { clip_ = box; }
  void unclip();

  void blend(int x, int y, Colour colour, double opacity = 1);
  void fill(const Box& box, Colour colour);
  void line(Point from, Point to, Colour colour, double width = 1, double opacity = 1);
  /// Draws UTF-8 text with its baseline at `at`.
  void text(Point at, std::string_view text, double size, Colour colour,
            Align align = Align::kLeft);

  [[nodiscard]] std::string png() const;

 private:
  int width_, height_;
  Box clip_;
  std::vector<std::uint8_t> pixels_;
  std::shared_ptr<FT_LibraryRec_> freetype_;
  FT_FaceRec_* font_ = nullptr;  ///< The library frees it.
};

}  // namespace bumpfit
