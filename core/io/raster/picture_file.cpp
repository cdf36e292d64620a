#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/base/memory.hpp"
#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_cells.hpp"
#include "core/io/files/unread_formats.hpp"
#include "core/io/raster/colour_profile.hpp"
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

/// Returns the first chunk of a WebP that has this name, or nothing. GDAL does not give its EXIF.
std::string_view webp_chunk(std::string_view bytes, std::string_view name) {
  constexpr std::size_t kFileHeader = 12;
  constexpr std::size_t kChunkHeader = 8;
  for (std::size_t at = kFileHeader; at + kChunkHeader <= bytes.size();) {
    const auto size = static_cast<std::size_t>(NumberType{'u', 4}.decode(&bytes[at + name.size()]));
    if (bytes.substr(at).starts_with(name)) return bytes.substr(at + kChunkHeader, size);
    at += kChunkHeader + size + size % 2;
  }
  return {};
}

DecodedPixels gdal_picture(const GdalFormat& format, std::string_view bytes,
                           const std::filesystem::path& file) {
  GdalImage image = read_with_gdal(format, bytes, file);
  DecodedPixels decoded;
  decoded.profile = image.colour_profile;
  decoded.is_white_zero = image.is_white_zero;
  // GDAL makes up a palette for such a file, which has only 8 bits and no alpha.
  if (image.is_white_zero) image.palette.clear();
  static_cast<Pixels&>(decoded) = pixels_of(std::move(image), file);
  if (format.name == "TIFF") {
    decoded.exif = exif_of_tiff(bytes);
    decoded.is_premultiplied = decoded.channels % 2 == 0 && has_associated_alpha(decoded.exif);
  }
  if (format.name == "WebP") {
    // Some programs write the prefix, and some do not.
    const std::string_view exif = webp_chunk(bytes, "EXIF");
    decoded.exif.assign(exif.starts_with(kExifPrefix) ? "" : kExifPrefix).append(exif);
    decoded.profile = webp_chunk(bytes, "ICCP");
  }
  if (format.driver == std::string_view("PNM")) {
    decoded.brightest =
        std::max<int>({netpbm_maximum(bytes), std::ranges::max(decoded.samples), 1});
  }
  return decoded;
}

template <class Sample>
void swap_black_and_white(std::vector<Sample>& values, std::size_t channels, Sample white) {
  for (std::size_t i = 0; i < values.size(); i += channels) white = std::max(white, values[i]);
  for (std::size_t i = 0; i < values.size(); i += channels)
    values[i] = static_cast<Sample>(white - values[i]);
}

/// Divides the colours by alpha. A colour may exceed its alpha, as a glow does, and then raises it.
template <class Sample>
void unpremultiply(std::vector<Sample>& values, std::size_t channels, Sample white, bool is_light) {
  for (std::size_t i = 0; i < values.size(); i += channels) {
    const std::span colours(&values[i], channels - 1);
    Sample& alpha = values[i + channels - 1];
    if (is_light) alpha = std::max(alpha, std::min(std::ranges::max(colours), white));
    if (!(alpha > 0 && alpha < white)) continue;
    for (Sample& colour : colours) {
      const double straight = 1.0 * colour * white / alpha;
      colour = static_cast<Sample>(
          std::is_integral_v<Sample> ? std::fmin(std::round(straight), white) : straight);
    }
  }
}

/// Crops floats to a window. What the file does not cover of it is 0 in every channel.
void crop_to(Pixels& pixels, const PixelWindow& window, const std::filesystem::path& file) {
  // A rendered region is rarely smaller than a sixteenth of its frame each way.
  constexpr std::size_t kMostGrowth = 256;
  const auto columns = static_cast<std::size_t>(window.columns);
  const auto rows = static_cast<std::size_t>(window.rows);
  check_raster_size(columns, rows, file);
  if (columns * rows > std::max(kCheapPixels, kMostGrowth * pixels.columns * pixels.rows)) {
    throw InputError(
        file,
        fmt::format(
            R"(has {} x {} pixels in a display window of {} x {}; crop it, or set "ignore": ["display_window"])",
            pixels.columns, pixels.rows, columns, rows));
  }
  require_memory(static_cast<double>(sizeof(float) * columns * rows * pixels.channels),
                 file.string());
  std::vector<float> shown(columns * rows * pixels.channels);
  for (std::size_t i = 0; i < pixels.columns * pixels.rows; ++i) {
    const std::int64_t x = static_cast<std::int64_t>(i % pixels.columns) - window.left;
    const std::int64_t y = static_cast<std::int64_t>(i / pixels.columns) - window.top;
    if (x < 0 || x >= window.columns || y < 0 || y >= window.rows) continue;
    std::copy_n(&pixels.floats[i * pixels.channels], pixels.channels,
                &shown[static_cast<std::size_t>(y * window.columns + x) * pixels.channels]);
  }
  pixels.columns = columns;
  pixels.rows = rows;
  pixels.floats = std::move(shown);
}

}  // namespace

DecodedPixels decode_picture(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file);
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, file);
  if (bytes.starts_with("\xFF\xD8\xFF")) return decode_jpeg(bytes, file);
  if (bytes.starts_with("\x93NUMPY")) return {pixels_of(parse_npy(bytes, file), file), {}};
  if (bytes.starts_with(kExrMagic)) {
    DecodedPixels decoded = decode_exr(bytes, file);
    std::ranges::replace_if(decoded.floats, std::not_fn(is_finite), NAN);
    return decoded;
  }
  if (const GdalFormat* format = binary_gdal_format(file, bytes))
    return gdal_picture(*format, bytes, file);
  if (const GdalFormat* format = text_grid_format(first_text(file)))
    return {pixels_of(parse_text_grid(read_text(file), *format, file, {}), file), {}};
  const std::string cure = "save it as PNG, JPEG, TIFF, WebP, BMP, PGM, EXR or NPY";
  refuse_unread_format(file, cure);
  throw InputError(file, "is not a picture in a format that is read; " + cure);
}

Pixels read_picture(const std::filesystem::path& file, const PictureOptions& options) {
  DecodedPixels decoded = decode_picture(file);
  Pixels pixels = std::move(static_cast<Pixels&>(decoded));
  const auto heeds = [&](PictureTag tag) { return std::ranges::count(options.ignored, tag) == 0; };
  const auto white = static_cast<std::uint16_t>(pixels.brightest);
  if (decoded.is_premultiplied && heeds(PictureTag::kPremultiplied)) {
    unpremultiply(pixels.samples, pixels.channels, white, options.is_light);
    unpremultiply(pixels.floats, pixels.channels, 1.0F, options.is_light);
  }
  if (decoded.is_white_zero && heeds(PictureTag::kWhiteIsZero)) {
    swap_black_and_white(pixels.samples, pixels.channels, white);
    swap_black_and_white(pixels.floats, pixels.channels, 1.0F);
  }
  if (decoded.display_window && heeds(PictureTag::kDisplayWindow))
    crop_to(pixels, *decoded.display_window, file);
  if (options.uses_profile && !decoded.profile.empty()) convert_to_srgb(pixels, decoded.profile);
  if (heeds(PictureTag::kOrientation)) pixels.orientation = orientation_of(decoded.exif);
  return pixels;
}

}  // namespace bumpfit
