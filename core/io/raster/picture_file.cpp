#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_table.hpp"
#include "core/io/files/unread_formats.hpp"
#include "core/io/raster/exif.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

/// Returns the largest value that a PGM or a PPM declares, which GDAL does not tell.
int netpbm_maximum(std::string_view bytes) {
  constexpr std::size_t kPlace = 3;  // It follows the mark, the width and the height.
  Cells words;
  for (const Line& line : content_lines(bytes.substr(0, kHeadBytes))) {
    std::ranges::copy(split_cells(line.text.substr(0, line.text.find('#')), ' '),
                      std::back_inserter(words));
  }
  const long long maximum = words.size() > kPlace ? parse_integer(words[kPlace]).value_or(0) : 0;
  return static_cast<int>(std::clamp<long long>(maximum, 0, UINT16_MAX));
}

DecodedPixels gdal_picture(const GdalFormat& format, std::string_view bytes,
                           const std::filesystem::path& file) {
  DecodedPixels decoded{pixels_of(read_with_gdal(format, bytes, file), file),
                        format.name == "TIFF" ? exif_of_tiff(bytes) : ""};
  if (format.driver == std::string_view("PNM")) {
    decoded.brightest =
        std::max<int>({netpbm_maximum(bytes), std::ranges::max(decoded.samples), 1});
  }
  return decoded;
}

DecodedPixels decode(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file);
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, file);
  if (bytes.starts_with("\xFF\xD8\xFF")) return decode_jpeg(bytes, file);
  if (bytes.starts_with("\x93NUMPY")) return {pixels_of(parse_npy(bytes, file), file), {}};
  if (bytes.starts_with(kExrMagic)) return {pixels_of(parse_exr(bytes, file), file), {}};
  if (const GdalFormat* format = binary_gdal_format(file, bytes))
    return gdal_picture(*format, bytes, file);
  if (const GdalFormat* format = text_grid_format(first_text(file)))
    return {pixels_of(parse_text_grid(read_text(file), *format, file, {}), file), {}};
  const std::optional<std::string_view> name = unread_format(bytes);
  throw InputError(file, fmt::format("{}; save it as PNG, JPEG, TIFF, WebP, BMP, PGM, EXR or NPY",
                                     name ? fmt::format("is {}, and is not read", *name)
                                          : "is not a picture in a format that is read"));
}

}  // namespace

Pixels read_picture(const std::filesystem::path& file) {
  DecodedPixels decoded = decode(file);
  decoded.orientation = orientation_of(decoded.exif);
  return decoded;
}

}  // namespace bumpfit
