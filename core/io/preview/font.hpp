// The built-in font's letters as pixels.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace bumpfit {

struct Glyph {
  int left, top;  ///< Its first pixel lies this far from the pen, with y running down.
  int columns, rows;
  std::vector<std::uint8_t> cover;
};

/// Serves one thread at a time. Sizes are in pixels.
class Font {
 public:
  Font();
  ~Font();

  [[nodiscard]] double advance(int letter, double size);
  /// Renders with the pen `shift` of a pixel to the right.
  [[nodiscard]] Glyph draw(int letter, double size, double shift);

 private:
  struct Face;
  std::unique_ptr<Face> face_;
};

}  // namespace bumpfit
