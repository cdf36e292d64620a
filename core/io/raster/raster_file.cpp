#include "core/io/raster/raster_file.hpp"

#include <fmt/format.h>
#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <memory>

#include "core/io/files/input_file.hpp"
#include "core/io/files/text_table.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExrMagic = "v/1\x01";

bool is_tiff(std::string_view start) {
  return std::ranges::any_of(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                             [&](std::string_view magic) { return start.starts_with(magic); });
}

/// Heights in an EXR fill its one channel, or each of its colours alike.
Raster exr_heights(const std::filesystem::path& file, Notes& notes) {
  const NumberArray array = parse_exr(read_bytes(file), file);
  const std::size_t channels = array.shape[2];
  Raster raster{array.shape[1], array.shape[0], {}, true};
  bool has_colours = false;
  for (std::size_t i = 0; i < array.values.size(); i += channels) {
    const bool is_transparent = channels % 2 == 0 && array.values[i + channels - 1] == 0;
    raster.values.push_back(is_transparent ? NAN : array.values[i]);
    has_colours |= channels >= 3 && std::abs(array.values[i] - array.values[i + 1]) +
                                            std::abs(array.values[i] - array.values[i + 2]) >
                                        0;
  }
  if (has_colours)
    notes.warnings.push_back(file.string() + ": its colours differ, and only red is read");
  return raster;
}

Raster parse(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  const std::string start = first_bytes(file);
  if (start.starts_with("PK\x03\x04")) return parse_npz(read_bytes(file), file, options.array);
  if (options.array)
    throw InputError(file, R"(is not an NPZ, so "array" has nothing to choose from; remove it)");
  if (start.starts_with("\x89PNG")) return parse_png(read_bytes(file), file, notes);
  if (start.starts_with("\x93NUMPY")) return raster_of(parse_npy(read_bytes(file), file), file);
  if (is_tiff(start)) return parse_tiff(read_bytes(file), file, notes);
  if (start.starts_with(kExrMagic)) return exr_heights(file, notes);
  if (start.starts_with("\xFF\xD8\xFF"))
    throw InputError(
        file, "is a JPEG, which is too coarse for heights; save them as PNG, TIFF, NPY or CSV");
  const std::string text = read_text(file);
  const std::string extension = extension_of(file);
  for (const std::string_view binary : {".png", ".npy", ".npz", ".tif", ".tiff", ".exr"}) {
    if (extension == binary)
      throw InputError(file, fmt::format("is not a {} file, despite its name", extension));
  }
  if (names_coordinates(text))
    throw InputError(
        file, "is a list of points, not a matrix; as a target it needs the extension .xyz or .csv");
  return is_esri_grid(text) ? parse_esri_grid(text, file, options.decimal_mark)
                            : parse_text_matrix(text, file, options.decimal_mark, notes);
}

DecodedPixels decode(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file);
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, file);
  if (bytes.starts_with("\xFF\xD8\xFF")) return decode_jpeg(bytes, file);
  if (bytes.starts_with("\x93NUMPY")) return {pixels_of(parse_npy(bytes, file), file), {}};
  if (bytes.starts_with(kExrMagic)) return {pixels_of(parse_exr(bytes, file), file), {}};
  if (is_tiff(bytes)) return {decode_tiff(bytes, file), {}};
  throw InputError(
      file, "is not a PNG, a JPEG, a TIFF, an EXR or an NPY; save the picture as one of them");
}

/// Returns EXIF's code for how to turn and mirror the stored pixels. Code 1 leaves them alone.
std::size_t orientation_of(const std::string& exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()),
                              static_cast<unsigned>(exif.size())),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < sizeof(ExifShort)) return 1;
  const ExifShort code = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return code >= 1 && code <= 8 ? code : 1;
}

}  // namespace

void check_raster_size(std::size_t columns, std::size_t rows, const std::filesystem::path& file) {
  if (columns > 0 && rows > 0 && columns <= kMostSamples / rows) return;
  throw InputError(file, fmt::format("claims {} x {} samples, but a raster holds 1 to {}", columns,
                                     rows, kMostSamples));
}

Raster read_raster(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  return checked_raster(parse(file, options, notes), file, options, notes);
}

Raster checked_raster(Raster raster, const std::filesystem::path& file,
                      const RasterOptions& options, Notes& notes) {
  if (raster.columns < 2 || raster.rows < 2) {
    throw InputError(file, fmt::format("holds {} x {} values; a height map needs at least 2 x 2",
                                       raster.columns, raster.rows));
  }
  if (options.nodata) raster.mark_missing(*options.nodata);
  const auto infinite = std::ranges::find_if(raster.values, [](double v) { return std::isinf(v); });
  if (infinite != raster.values.end()) {
    const auto at = static_cast<std::size_t>(infinite - raster.values.begin());
    throw InputError(file, fmt::format("row {}, column {} is infinite; mark missing data with NaN",
                                       at / raster.columns + 1, at % raster.columns + 1));
  }
  // Mapping programs commonly mark missing data with these values.
  constexpr std::array<double, 3> kUsualNodata = {-9999, INT16_MIN, -FLT_MAX};
  for (const double usual : kUsualNodata) {
    const bool is_lowest = std::ranges::none_of(raster.values, [&](double v) { return v < usual; });
    if (options.nodata || !is_lowest || std::ranges::count(raster.values, usual) == 0) continue;
    notes.warnings.push_back(
        fmt::format("{0}: {1} is read as a height; if it marks missing data, set \"nodata\": {1}",
                    file.string(), usual));
  }
  return raster;
}

Pixels read_picture(const std::filesystem::path& file) {
  DecodedPixels decoded = decode(file);
  decoded.orientation = orientation_of(decoded.exif);
  return decoded;
}

}  // namespace bumpfit
