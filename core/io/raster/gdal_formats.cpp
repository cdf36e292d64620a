// This tells GDAL's formats apart, and turns what it reads into heights or a picture.
#include "core/io/raster/gdal_formats.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/unread_formats.hpp"
#include "core/io/raster/bands.hpp"

namespace bumpfit {
namespace {

/// A nodata value marks each band on its own, but a pixel is missing only if all of them are.
bool is_gap(std::span<const double> pixel) {
  return std::ranges::all_of(pixel, [](double value) { return std::isnan(value); });
}

/// Replaces each index by its colour and alpha.
void expand_palette(GdalImage& image) {
  const std::size_t bands = image.array.shape[2];
  std::vector<double> colours;
  for (std::size_t i = 0; i < image.array.values.size(); i += bands) {
    const double index = image.array.values[i];
    const bool is_listed = index >= 0 && index < static_cast<double>(image.palette.size());
    for (std::size_t k = 0; k < 4; ++k)
      colours.push_back(is_listed ? image.palette[static_cast<std::size_t>(index)][k] : NAN);
  }
  image.array = {{image.array.shape[0], image.array.shape[1], 4}, {'u', 1}, std::move(colours)};
  image.has_alpha = true;
  image.bits = std::nullopt;
}

void place_on_map(Raster& raster, const GdalImage& image, const std::filesystem::path& file) {
  const auto [left, across, x_shear, top, y_shear, down] = image.transform.value();
  // Reprojection leaves shears that shift no sample by as much as this share of a cell.
  constexpr double kHarmlessShift = 1e-3;
  const Point count{static_cast<double>(raster.columns), static_cast<double>(raster.rows)};
  if (!(std::abs(x_shear) * count.y < kHarmlessShift * std::abs(across) &&
        std::abs(y_shear) * count.x < kHarmlessShift * std::abs(down) &&
        is_finite(left + across * count.x + top + down * count.y)))
    throw InputError(file, "is not placed with north up; warp it, as with gdalwarp");
  raster.flip(across<0, down> 0);
  const Point spacing{std::abs(across), std::abs(down)};
  const Point corner{std::min(left, left + across * count.x), std::min(top, top + down * count.y)};
  raster.placement = {corner + 0.5 * spacing, spacing};
}

void take_stated_units(Raster& raster, const GdalImage& image, const std::filesystem::path& file) {
  if (image.is_skewed) {
    throw UnsettledError(Setting::kUnits, file,
                         R"(its projection skews the ground; warp it to a local one, as with )"
                         R"(gdalwarp, or set "units": "" beside its name to take it as it is)");
  }
  StatedUnits& units = raster.metadata.units;
  if (!image.pixel_unit.empty()) units.plane = stated_metres(image.pixel_unit, file);
  const std::string unit = lowered(image.height_unit);
  if (!unit.empty() && unit != "unknown" && unit != "unspecified" && unit != "none")
    units.height = stated_metres(image.height_unit, file);
}

}  // namespace

const GdalFormat& gdal_format(std::string_view driver) {
  return *std::ranges::find(kGdalFormats, driver, &GdalFormat::driver);
}

const GdalFormat* binary_gdal_format(const std::filesystem::path& file, std::string_view start) {
  for (const GdalFormat& format : kGdalFormats) {
    for (const std::string_view mark : format.marks) {
      if (mark.starts_with('.') ? extension_of(file) == mark : starts_with_mark(start, mark))
        return &format;
    }
  }
  return nullptr;
}

Raster raster_of(GdalImage image, const GdalFormat& format, const std::filesystem::path& file,
                 const RasterOptions& options) {
  // A GeoTIFF's palette only colours its heights, but that of a GIF or a BMP holds its greys.
  if (!image.palette.empty() && format.name != "TIFF") expand_palette(image);
  const auto is_own_grey = [&, index = 0.0](const std::array<double, 4>& colour) mutable {
    const double grey = index++;
    return colour[0] == grey && colour[1] == grey && colour[2] == grey;
  };
  if (format.name == "TIFF" && !options.band && !image.is_white_zero && !image.transform &&
      !std::ranges::all_of(image.palette, is_own_grey)) {
    throw UnsettledError(Setting::kBand, file,
                         R"(has a palette; if the places in it are the heights, set "band": 1, )"
                         "and if not, save it in grey");
  }
  if (image.has_pages && !options.band) {
    throw UnsettledError(
        Setting::kBand, file,
        R"(has several pages; set "band": 1 to read the first, or save one alone)");
  }
  if (image.has_control_points && options.needs_size) {
    throw UnsettledError(
        Setting::kSpacing, file,
        R"(is placed by control points; warp it, as with gdalwarp, or give "spacing")");
  }
  NumberArray& array = image.array;
  const std::size_t bands = array.shape[2];
  Raster raster{array.shape[1],
                array.shape[0],
                bands == 1 && options.band <= 1
                    ? std::move(array.values)
                    : heights_of_bands(array.values, bands, image.has_alpha, options.band, 1, file),
                array.type.kind == 'f' && array.type.size == 4,
                {},
                image.metadata};
  if (array.type.kind == 'u' && array.type.size <= 2 && raster.metadata.frame.system.empty())
    raster.metadata.picture_bits = std::min(image.bits.value_or(16), array.type.size == 1 ? 8 : 16);
  if (image.transform) place_on_map(raster, image, file);
  if (image.pixel_size) {
    raster.placement = {{}, *image.pixel_size};
    raster.metadata.lacks_origin = true;
  }
  if (!options.units) take_stated_units(raster, image, file);
  return raster;
}

Raster placed_as(Raster heights, GdalImage image, const GdalFormat& format,
                 const std::filesystem::path& file, RasterOptions options) {
  const std::size_t bands = image.array.shape[2];
  for (std::size_t i = 0; i < heights.values.size(); ++i) {
    if (is_gap(std::span(image.array.values).subspan(i * bands, bands))) heights.values[i] = NAN;
  }
  image.array = {
      {heights.rows, heights.columns, 1}, {'f', sizeof(double)}, std::move(heights.values)};
  image.palette.clear();
  image.has_alpha = false;
  options.band = 1;
  return raster_of(std::move(image), format, file, options);
}

Pixels pixels_of(GdalImage image, const std::filesystem::path& file) {
  if (!image.palette.empty()) expand_palette(image);
  NumberArray& array = image.array;
  const std::size_t bands = array.shape[2];
  const std::size_t colours = bands - (image.has_alpha ? 1 : 0);
  const bool is_whole = array.type.kind != 'f';
  if (bands > 4 || (is_whole && (array.type.kind == 'i' || array.type.size > 2))) {
    throw InputError(file,
                     "is no plain picture; save it as grey or RGB, in floats or with 8 or 16 bits");
  }
  if (array.shape[0] < 2 || array.shape[1] < 2)
    throw InputError(file, "needs at least 2 x 2 pixels");
  const int brightest = (1 << std::clamp<int>(image.bits.value_or(16), 1,
                                              is_whole && array.type.size == 1 ? 8 : 16)) -
                        1;
  // Whole numbers cannot be NaN, so a missing pixel becomes a transparent one.
  if (is_whole && !std::ranges::all_of(array.values, is_finite)) {
    const std::size_t kept = bands - (bands % 2 == 0 ? 1 : 0);
    std::vector<double> with_alpha;
    for (std::size_t i = 0; i < array.values.size(); i += bands) {
      const auto pixel = std::span(array.values).subspan(i, bands);
      for (const double value : pixel.first(kept)) with_alpha.push_back(std::fmax(value, 0));
      with_alpha.push_back(is_gap(pixel.first(colours)) ? 0
                           : kept < bands               ? std::fmax(pixel.back(), 0)
                                                        : brightest);
    }
    array.shape[2] = kept + 1;
    array.values = std::move(with_alpha);
  }
  Pixels pixels = pixels_of(array, file);
  if (!is_whole) return pixels;
  pixels.encoding = Encoding::kSrgb;
  pixels.brightest = std::max<int>(brightest, std::ranges::max(pixels.samples));
  return pixels;
}

}  // namespace bumpfit
