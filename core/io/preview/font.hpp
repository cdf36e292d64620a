// The built-in font's letters as pixels.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace bumpfit {

struct Glyph {
  int left, top;  ///< of its first pixel, from the pen; y runs down
  int columns, rows;
  std::vector<std::uint8_t> cover;
};

/// Serves one thread at a time. Sizes are in pixels.
class Font {
 public:
  Font();
  ~Font();

  [[nodiscard]] double advance(int letter, double size);
  /// With the pen `shift` of a pixel to the right.
  [[nodiscard]] Glyph draw(int letter, double size, double shift);

 private:
  struct Face;
  std::unique_ptr<Face> face_;
};

}  // namespace bumpfit
