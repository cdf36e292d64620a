// These functions read and write rasters and pictures in memory. A damaged file throws InputError,
// and `file` is only for its message.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/geometry/picture.hpp"
#include "core/io/raster/gdal_formats.hpp"
#include "core/io/raster/number_array.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {

/// No deflate stream unpacks to more than this many times its size.
inline constexpr std::size_t kBestCompression = 1040;
/// A picture of at most this many pixels costs little, however small its file is.
inline constexpr std::size_t kCheapPixels = std::size_t{1} << 24;

/// Reads an array of any integer or float type, in either order and either byte order.
NumberArray parse_npy(std::string_view bytes, const std::filesystem::path& file);

std::string encode_npy(const Raster& raster);

/// Reads the named array, or the only matrix.
Raster read_npz(const std::filesystem::path& file, const std::optional<std::string>& array);

inline constexpr std::string_view kExrMagic = "v/1\x01";

/// Returns null unless the text is an ESRI, a GRASS or a Surfer grid.
const GdalFormat* text_grid_format(std::string_view text);
GdalImage parse_text_grid(std::string_view text, const GdalFormat& format,
                          const std::filesystem::path& file, std::optional<char> decimal_mark);

/// Reads cells between commas, semicolons, tabs, bars or spaces, below any titles and headers.
Raster parse_text_matrix(std::string_view text, const std::filesystem::path& file,
                         const RasterOptions& options, Notes& notes);

/// Gives the raster what the lines above a matrix state in Gwyddion's words. Throws UnsettledError
/// if they seem to state a size in other words, and the config needs one.
void read_text_header(std::string_view lines, const std::filesystem::path& file,
                      const RasterOptions& options, Raster& raster);

/// Tells whether the colours look like those of a web map's tile, or of a plot's colour scale.
bool looks_colour_coded(const Pixels& pixels);

/// JPEG stores this before its EXIF data and libexif expects it, but PNG leaves it out.
inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

/// A rectangle of pixels, counted from the first stored one.
struct PixelWindow {
  std::int64_t left, top, columns, rows;
};

/// Holds the values as they are stored, and what the file states about them.
struct DecodedPixels : Pixels {
  std::string exif{};     ///< It is empty, or starts with kExifPrefix.
  std::string profile{};  ///< This is an ICC profile, or empty.
  bool is_white_zero = false;
  bool is_premultiplied = false;
  std::optional<PixelWindow> display_window{};  ///< There is one if it is not what is stored.
};

/// Reads a picture of any format, and applies nothing of what it states.
DecodedPixels decode_picture(const std::filesystem::path& file);
DecodedPixels decode_exr(std::string_view bytes, const std::filesystem::path& file);
DecodedPixels decode_png(std::string_view bytes, const std::filesystem::path& file);
DecodedPixels decode_jpeg(std::string_view bytes, const std::filesystem::path& file);

std::string encode_rgb_png(std::size_t columns, std::size_t rows, const std::uint8_t* samples);
/// Writes 16 bits.
std::string encode_grey_png(std::size_t columns, std::size_t rows, bool has_alpha,
                            const std::uint16_t* samples);

}  // namespace bumpfit
