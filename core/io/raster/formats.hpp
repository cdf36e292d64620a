// These functions read and write rasters and pictures in memory. A damaged file throws InputError,
// and `file` is only for its message.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/geometry/picture.hpp"
#include "core/io/raster/number_array.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {

/// Reads stored values of any bit depth, with no gamma. Fully transparent pixels are missing.
Raster parse_png(std::string_view bytes, const std::filesystem::path& file, Notes& notes);

/// Reads an array of any integer or float type, in either order and either byte order.
NumberArray parse_npy(std::string_view bytes, const std::filesystem::path& file);

std::string encode_npy(const Raster& raster);

/// Reads the named array, or the only matrix.
Raster parse_npz(std::string_view bytes, const std::filesystem::path& file,
                 const std::optional<std::string>& array);

/// Reads the first band of the first image, with a GeoTIFF's placement and GDAL's nodata.
Raster parse_tiff(std::string_view bytes, const std::filesystem::path& file, Notes& notes);

/// Reads up to four bands. Whole numbers are taken as sRGB, and floats as linear.
Pixels decode_tiff(std::string_view bytes, const std::filesystem::path& file);

/// Returns rows, columns and channels: grey or RGB, and then any alpha.
NumberArray parse_exr(std::string_view bytes, const std::filesystem::path& file);

/// Writes 32-bit floats. The raster must have a placement.
std::string encode_tiff(const Raster& raster);

bool is_esri_grid(std::string_view text);
Raster parse_esri_grid(std::string_view text, const std::filesystem::path& file,
                       std::optional<char> decimal_mark);

/// Reads cells between commas, semicolons, tabs, bars or spaces, below any titles and headers.
Raster parse_text_matrix(std::string_view text, const std::filesystem::path& file,
                         std::optional<char> decimal_mark, Notes& notes);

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
