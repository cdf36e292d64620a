// Decoding and encoding pixels. `file` is for messages; damage throws InputError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace bumpfit {

/// Stored values, row 0 first. The channels are grey or RGB, then alpha if their number is even.
struct Pixels {
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::size_t channels = 1;
  int brightest = 255;
  std::vector<std::uint16_t> samples;
  std::string exif;  ///< a TIFF header and what follows, or empty
};

/// By the weights of sRGB.
inline double luminance(double red, double green, double blue) {
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

Pixels decode_png(std::string_view bytes, const std::filesystem::path& file);
Pixels decode_jpeg(std::string_view bytes, const std::filesystem::path& file);

std::string encode_rgb_png(std::size_t columns, std::size_t rows, const std::uint8_t* samples);
/// 16 bits. An alpha must be 0 or 65535.
std::string encode_grey_png(std::size_t columns, std::size_t rows, bool has_alpha,
                            const std::uint16_t* samples);

}  // namespace bumpfit
