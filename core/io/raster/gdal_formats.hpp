// The formats that go through GDAL. Each driver here reads only its own file and those beside it.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string_view>

#include "core/base/errors.hpp"
#include "core/geometry/raster.hpp"
#include "core/io/raster/number_array.hpp"

namespace bumpfit {

struct GdalFormat {
  const char* driver;
  std::string_view name;
  /// A file has this format if it starts with one of the marks, or has one that starts with a dot
  /// as its extension.
  std::array<std::string_view, 4> marks{};
};

inline constexpr auto kGdalFormats = std::to_array<GdalFormat>(
    {{"GTiff", "TIFF", {{{"II*\0", 4}, {"MM\0*", 4}, {"II+\0", 4}, {"MM\0+", 4}}}},
     {"GSBG", "Surfer grid", {"DSBB"}},
     {"GS7BG", "Surfer grid", {"DSRB"}},
     {"PNM", "PGM or PPM", {"P5\n", "P5 ", "P6\n", "P6 "}},
     {"BMP", "BMP", {{{"BM???????????\0", 14}}}},
     {"WEBP", "WebP", {"RIFF????WEBP"}},
     {"GIF", "GIF", {"GIF87a", "GIF89a"}},
     {"BT", "binary terrain", {"binterr"}},
     {"Terragen", "Terragen terrain", {"TERRAGENTERRAIN "}},
     {"SRTMHGT", "SRTM tile", {".hgt"}},
     {"EHdr", "ESRI binary grid", {".flt", ".bil", ".bip", ".bsq"}},
     {"SAGA", "SAGA grid", {".sdat"}},
     {"DTED", "DTED tile", {".dt0", ".dt1", ".dt2"}},
     // These are text, and are recognised once it is decoded.
     {"AAIGrid", "ESRI grid"},
     {"GRASSASCIIGrid", "GRASS grid"},
     {"GSAG", "Surfer grid"},
     // libpng reads its pixels, and GDAL only what the files beside it say.
     {"PNG", "PNG"}});

/// The driver must be one of those above.
const GdalFormat& gdal_format(std::string_view driver);
/// Returns null unless the file's first bytes, or its extension, are those of a binary format.
const GdalFormat* binary_gdal_format(const std::filesystem::path& file, std::string_view start);

/// All that GDAL reads from a file, with the rows and columns as they are stored.
struct GdalImage {
  /// The bands are interleaved, and end with any alpha. A missing sample is NaN.
  NumberArray array;
  bool has_alpha = false;
  std::optional<int> bits{};  ///< Whole numbers may use fewer than their type has.
  std::vector<std::array<double, 4>> palette{};  ///< This gives RGBA from 0 to 255 for each value.
  bool is_white_zero = false;
  std::string colour_profile{};  ///< This is an ICC profile, or empty.
  /// This is GDAL's map from a column and a row to the corner of their cell.
  std::optional<std::array<double, 6>> transform{};
  RasterMetadata metadata{};
  std::string height_unit{};  ///< This is as the file spells it.
  /// A microscope's TIFF gives the size of a pixel, in a unit that it spells.
  std::optional<Point> pixel_size{};
  std::string pixel_unit{};
  bool has_pages = false;
  bool has_control_points = false;
  bool is_skewed = false;  ///< The map's axes are far from square on the ground.
};

/// Reads these bytes as if they were the file, with its sidecars. Throws InputError.
GdalImage read_with_gdal(const GdalFormat& format, std::string_view bytes,
                         const std::filesystem::path& file);

/// Throws InputError, which starts with `name`, unless GDAL can be used.
void require_gdal(const std::string& name);

/// Tells whether two coordinate systems, as WKT, put a position in the same place.
bool is_same_system(const std::string& a, const std::string& b);

/// Writes a GeoTIFF of 32-bit floats, on the map of the raster's frame. It must have a placement.
std::string encode_tiff(const Raster& raster);

/// Returns the heights, placed and with north up. Throws InputError.
Raster raster_of(GdalImage image, const GdalFormat& format, const std::filesystem::path& file,
                 const RasterOptions& options);
/// Gives heights that were decoded from the same file the image's gaps, place and metadata.
Raster placed_as(Raster heights, GdalImage image, const GdalFormat& format,
                 const std::filesystem::path& file, RasterOptions options);
/// Whole numbers are taken as sRGB, and floats as linear. Throws InputError.
Pixels pixels_of(GdalImage image, const std::filesystem::path& file);

}  // namespace bumpfit
