#include "core/io/raster/raster_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/io/files/input_file.hpp"
#include "core/io/files/text_table.hpp"
#include "core/io/files/unread_formats.hpp"
#include "core/io/raster/bands.hpp"
#include "core/io/raster/exif.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/sidecars.hpp"
#include "core/io/raster/surface_files.hpp"

namespace bumpfit {
namespace {

constexpr const char* kRasterCure =
    "save the heights as GeoTIFF, X3P, SDF, PNG, EXR, NPY, NPZ, CSV, PGM, BMP, WebP, an SRTM tile, "
    "or an ESRI, Surfer or GRASS grid";

Raster exr_heights(const std::filesystem::path& file, const RasterOptions& options) {
  const Pixels pixels = decode_exr(read_bytes(file), file);
  return {pixels.columns, pixels.rows,
          heights_of_bands(pixels.floats, pixels.channels, pixels.channels % 2 == 0, options.band,
                           1, file),
          true};
}

/// The heights are the stored values, with no gamma. A picture in colour gives its luminance.
Raster png_heights(const std::filesystem::path& file, const RasterOptions& options) {
  const std::string bytes = read_bytes(file);
  const DecodedPixels pixels = decode_png(bytes, file);
  const std::optional<int> band =
      options.band || looks_colour_coded(pixels) ? options.band : kGreyBand;
  Raster raster{pixels.columns, pixels.rows,
                heights_of_bands(pixels.samples, pixels.channels, pixels.channels % 2 == 0, band,
                                 kGreyBand, file)};
  const int bits = raster.metadata.picture_bits = pixels.brightest > UINT8_MAX ? 16 : 8;
  if (std::ranges::none_of(sidecars_of(file), [](const Sidecar& sidecar) {
        return sidecar.kind != SidecarKind::kHeader;
      }))
    return raster;
  // GDAL adds the place, the scale and any further gaps.
  const GdalFormat& format = gdal_format("PNG");
  raster = placed_as(std::move(raster), read_with_gdal(format, bytes, file), format, file, options);
  if (raster.metadata.frame.system.empty()) raster.metadata.picture_bits = bits;
  return raster;
}

Raster coded_heights(const std::filesystem::path& file, const RasterOptions& options) {
  const Pixels pixels = read_picture(file, {.uses_profile = false});
  if (pixels.channels < 3 || pixels.brightest != UINT8_MAX)
    throw InputError(file, R"(has no three colours of 8 bits for "encoding" to decode; remove it)");
  Raster raster{pixels.columns, pixels.rows, {}};
  for (std::size_t i = 0; i < pixels.samples.size(); i += pixels.channels) {
    const std::uint16_t* colour = &pixels.samples[i];
    const double code = 65536.0 * colour[0] + 256.0 * colour[1] + colour[2];
    // These are the formulas that Mapbox and Mapzen publish.
    raster.values.push_back(pixels.channels == 4 && colour[3] == 0        ? NAN
                            : options.coding == HeightCoding::kTerrainRgb ? code / 10 - 10000
                                                                          : code / 256 - 32768);
  }
  const GdalFormat* format = binary_gdal_format(file, first_bytes(file));
  if (format == nullptr && first_bytes(file).starts_with("\x89PNG") && !sidecars_of(file).empty())
    format = &gdal_format("PNG");
  if (format == nullptr) return raster;
  return placed_as(std::move(raster), read_with_gdal(*format, read_bytes(file), file), *format,
                   file, options);
}

Raster text_heights(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  const std::string text = read_text(file);
  const std::string extension = extension_of(file);
  for (const std::string_view binary : {".png", ".npy", ".npz", ".tif", ".tiff", ".exr"}) {
    if (extension == binary)
      throw InputError(file, fmt::format("is not a {} file, despite its name", extension));
  }
  if (is_sdf(text, 'a')) return parse_sdf(text, file, options);
  if (extension == ".sdf" && !options.layout)
    throw InputError(file, 1, R"(an SDF starts with its version, such as "aISO-1.0")");
  if (const GdalFormat* format = text_grid_format(text))
    return raster_of(parse_text_grid(text, *format, file, options.decimal_mark), *format, file,
                     options);
  if (!options.layout && names_coordinates(text))
    throw UnsettledError(
        Setting::kLayout, file,
        R"(is a list of points, not a matrix; as a target it needs "layout": "points")");
  return parse_text_matrix(text, file, options, notes);
}

/// A grid that has lost its coordinate system may be in degrees all the same.
void refuse_bare_degrees(const Raster& raster, const std::filesystem::path& file) {
  if (!raster.placement || raster.metadata.units.plane) return;
  const auto [corner, step] = *raster.placement;
  const Point size{step.x * static_cast<double>(raster.columns),
                   step.y * static_cast<double>(raster.rows)};
  if (!look_like_degrees({corner, corner + size}, raster.values)) return;
  throw UnsettledError(
      Setting::kUnits, file,
      R"(its x and y look like degrees; if they are, give it a coordinate system, )"
      R"(as with a .prj, and if not, set "units" beside the file's name, such as )"
      R"(["mm", "um"] or "")");
}

Raster parse(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  const std::string start = first_bytes(file);
  if (options.coding) return coded_heights(file, options);
  const bool is_zip = start.starts_with("PK\x03\x04");
  // Some instruments' files are zip archives, and some start with a thumbnail.
  if (is_zip || start.starts_with("BM")) refuse_unread_format(file, kRasterCure);
  const bool is_npz = is_zip && extension_of(file) != ".x3p" && !is_x3p(file);
  if (options.array && !is_npz)
    throw InputError(file, R"(is not an NPZ, so "array" has nothing to choose from; remove it)");
  if (is_npz || start.starts_with("\x93NUMPY")) {
    Raster raster =
        is_npz ? read_npz(file, options.array) : raster_of(parse_npy(read_bytes(file), file), file);
    if (!options.layout) refuse_strip(raster.columns, raster.rows, file);
    return raster;
  }
  if (is_zip) return read_x3p(file, options, notes);
  if (is_sdf(start, 'b')) return parse_sdf(read_bytes(file), file, options);
  if (start.starts_with("\x89PNG")) return png_heights(file, options);
  if (start.starts_with(kExrMagic)) return exr_heights(file, options);
  if (start.starts_with("\xFF\xD8\xFF"))
    throw InputError(
        file, "is a JPEG, which is too coarse for heights; save them as PNG, TIFF, NPY or CSV");
  if (const GdalFormat* format = binary_gdal_format(file, start)) {
    const std::string bytes = read_bytes(file);
    GdalImage image = read_with_gdal(*format, bytes, file);
    if (format->name == "TIFF" && orientation_of(exif_of_tiff(bytes)) != 1)
      throw InputError(file, "is stored turned or mirrored; save it again with its top row first");
    return raster_of(std::move(image), *format, file, options);
  }
  try {
    return text_heights(file, options, notes);
  } catch (const InputError& error) {
    // A matrix may stand under any title, so the marks count only once the reading has failed.
    refuse_unread_format(file, kRasterCure);
    if (dynamic_cast<const BinaryFileError*>(&error) == nullptr) throw;
    throw InputError(
        file,
        fmt::format("is a binary file of an unknown format, or UTF-16 without a byte-order mark, "
                    "and is not read; {}",
                    kRasterCure));
  }
}

}  // namespace

void check_raster_size(std::size_t columns, std::size_t rows, const std::filesystem::path& file) {
  if (columns > 0 && rows > 0 && columns <= kMostSamples / rows) return;
  throw InputError(file, fmt::format("claims {} x {} samples, but a raster holds 1 to {}", columns,
                                     rows, kMostSamples));
}

void refuse_strip(std::size_t columns, std::size_t rows, const std::filesystem::path& file) {
  // A list of points has x, y and z, perhaps a normal and an RGBA colour, and far more rows.
  constexpr std::size_t kMostPointColumns = 10;
  constexpr std::size_t kLeastRatio = 3;
  const auto [narrow, wide] = std::minmax(columns, rows);
  if (narrow < 2 || narrow > (rows > columns ? kMostPointColumns : 3) ||
      wide <= kLeastRatio * narrow)
    return;
  throw UnsettledError(
      Setting::kLayout, file,
      fmt::format(
          R"(has {} columns and {} rows, as {}; if it is a strip of heights, set "layout": "matrix")",
          columns, rows,
          narrow == 2
              ? "a line profile has, which is no surface"
              : R"(a list of points has. Text with x, y and z in each row needs "layout": "points")"));
}

Raster read_raster(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  return checked_raster(parse(file, options, notes), file, options);
}

Raster checked_raster(Raster raster, const std::filesystem::path& file,
                      const RasterOptions& options) {
  if (raster.columns < 2 || raster.rows < 2) {
    throw InputError(file, fmt::format("holds {} x {} values; a height map needs at least 2 x 2",
                                       raster.columns, raster.rows));
  }
  for (const double nodata : options.nodata.value_or(std::vector<double>()))
    raster.mark_missing(nodata);
  if (options.units) {
    // Degrees are no lengths, so they become metres whatever the config says.
    RasterMetadata& metadata = raster.metadata;
    const bool is_in_degrees = metadata.units.is_in_degrees;
    metadata.units = *options.units;
    metadata.units.is_in_degrees = is_in_degrees;
    if (is_in_degrees && metadata.units.plane) metadata.units.plane = 1;
    if (!is_in_degrees && !metadata.units.plane) metadata.ground = std::nullopt;
  }
  const auto infinite = std::ranges::find_if(raster.values, [](double v) { return std::isinf(v); });
  if (infinite != raster.values.end()) {
    const auto at = static_cast<std::size_t>(infinite - raster.values.begin());
    throw InputError(file, fmt::format("row {}, column {} is infinite; mark missing data with NaN",
                                       at / raster.columns + 1, at % raster.columns + 1));
  }
  if (options.needs_size && !options.units) refuse_bare_degrees(raster, file);
  return raster;
}

}  // namespace bumpfit
