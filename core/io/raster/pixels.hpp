// The decoders throw InputError for a damaged file, and use `file` only in the message.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/geometry/picture.hpp"

namespace bumpfit {

/// JPEG stores this before its EXIF data and libexif expects it, but PNG leaves it out.
inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

struct DecodedPixels : Pixels {
  std::string exif;  ///< It is empty, or starts with kExifPrefix.
};

DecodedPixels decode_png(std::string_view bytes, const std::filesystem::path& file);
DecodedPixels decode_jpeg(std::string_view bytes, const std::filesystem::path& file);

std::string encode_rgb_png(std::size_t columns, std::size_t rows, const std::uint8_t* samples);
/// Writes 16 bits. An alpha must be 0 or 65535.
std::string encode_grey_png(std::size_t columns, std::size_t rows, bool has_alpha,
                            const std::uint16_t* samples);

}  // namespace bumpfit
