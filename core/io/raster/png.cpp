// PNG is read through libpng's classic interface, as the simplified one would apply gamma.
#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "core/base/memory.hpp"
#include "core/base/scope_exit.hpp"
#include "core/io/raster/colour_profile.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

[[noreturn]] void on_error(png_structp png, png_const_charp message) {
  throw InputError(*static_cast<const std::filesystem::path*>(png_get_error_ptr(png)),
                   fmt::format("is a damaged PNG ({}); save it again", message));
}

/// Warnings concern damaged chunks that hold no pixels, which viewers skip too.
void on_warning(png_structp, png_const_charp) {}

void on_read(png_structp png, png_bytep to, std::size_t count) {
  std::string_view& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "cut off");
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

/// Returns the profile that the file holds, or that its gamma and primaries amount to. There is
/// none for sRGB.
std::string png_profile(png_structp png, png_infop info) {
  // Programs write this exponent for sRGB, give or take their rounding.
  constexpr double kUsualExponent = 2.2;
  constexpr double kRounding = 0.005;
  png_charp name = nullptr;
  int compression = 0;
  png_bytep profile = nullptr;
  png_uint_32 size = 0;
  if (png_get_iCCP(png, info, &name, &compression, &profile, &size) != 0)
    return {profile, profile + size};
  double gamma = 0;
  if (png_get_valid(png, info, PNG_INFO_sRGB) != 0 || png_get_gAMA(png, info, &gamma) == 0)
    return {};
  Primaries p = kSrgbPrimaries;
  png_get_cHRM(png, info, &p[0].x, &p[0].y, &p[1].x, &p[1].y, &p[2].x, &p[2].y, &p[3].x, &p[3].y);
  const bool is_srgb = std::abs(gamma * kUsualExponent - 1) < kRounding &&
                       std::ranges::equal(p, kSrgbPrimaries, [](Point a, Point b) {
                         return length(a - b) < kRounding;
                       });
  return is_srgb ? std::string() : profile_of(1 / gamma, p);
}

/// `samples` has the host's byte order. The simplified writer would not keep the value under an
/// alpha of 0.
std::string encode(std::size_t columns, std::size_t rows, int depth, int colour_type,
                   const void* samples) {
  // This is the level that libpng itself takes when it is asked for speed.
  constexpr int kCompression = 3;
  std::string bytes;
  png_structp png = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_structp, png_const_charp message) {
        throw std::runtime_error(std::string("cannot encode a PNG: ") + message);
      },
      on_warning);
  png_infop info = png_create_info_struct(png);
  const ScopeExit destroy([&] { png_destroy_write_struct(&png, &info); });
  png_set_write_fn(
      png, &bytes,
      [](png_structp writer, png_bytep data, std::size_t count) {
        static_cast<std::string*>(png_get_io_ptr(writer))
            ->append(reinterpret_cast<const char*>(data), count);
      },
      [](png_structp) {});
  png_set_IHDR(png, info, static_cast<png_uint_32>(columns), static_cast<png_uint_32>(rows), depth,
               colour_type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  depth == 16 ? png_set_gAMA_fixed(png, info, PNG_GAMMA_LINEAR)
              : png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_NO_FILTERS);
  png_set_compression_level(png, kCompression);
  png_write_info(png, info);
  if (std::endian::native == std::endian::little) png_set_swap(png);
  for (std::size_t row = 0; row < rows; ++row)
    png_write_row(png, static_cast<png_const_bytep>(samples) + row * png_get_rowbytes(png, info));
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace

DecodedPixels decode_png(std::string_view bytes, const std::filesystem::path& file) {
  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, const_cast<std::filesystem::path*>(&file), on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  const ScopeExit destroy([&] { png_destroy_read_struct(&png, &info, nullptr); });
  png_set_read_fn(png, &bytes, on_read);
  png_read_info(png, info);
  DecodedPixels pixels;
  pixels.columns = png_get_image_width(png, info);
  pixels.rows = png_get_image_height(png, info);
  check_raster_size(pixels.columns, pixels.rows, file);
  if (png_get_rowbytes(png, info) * pixels.rows > kBestCompression * bytes.size()) {
    png_error(png, "too short for its size");
  }
  // Expanding stretches grey of 1, 2 or 4 bits to 255, which is undone below.
  const int depth = png_get_bit_depth(png, info);
  const bool is_grey = png_get_color_type(png, info) == PNG_COLOR_TYPE_GRAY;
  const int stretch = is_grey && depth < 8 ? 255 / ((1 << depth) - 1) : 1;
  png_set_expand(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);

  const std::size_t row_bytes = png_get_rowbytes(png, info);
  // The bytes are held once as they come, and again as samples of up to twice their size.
  require_memory(3 * static_cast<double>(row_bytes * pixels.rows), file.string());
  // The buffer is left untouched, so that a false size costs no memory.
  const auto stored =
      std::make_unique_for_overwrite<png_byte[]>(row_bytes * pixels.rows);  // NOLINT(*-c-arrays)
  std::vector<png_bytep> rows(pixels.rows);
  for (std::size_t row = 0; row < pixels.rows; ++row) rows[row] = &stored[row * row_bytes];
  png_read_image(png, rows.data());
  png_read_end(png, info);

  pixels.channels = png_get_channels(png, info);
  pixels.brightest = depth == 16 ? UINT16_MAX : UINT8_MAX / stretch;
  pixels.samples.resize(pixels.columns * pixels.rows * pixels.channels);
  for (std::size_t i = 0; i < pixels.samples.size(); ++i) {
    pixels.samples[i] = static_cast<std::uint16_t>(
        // NOLINTNEXTLINE(clang-analyzer-core.Undefined*): libpng has filled them
        depth == 16 ? png_get_uint_16(&stored[2 * i]) : stored[i] / stretch);
  }
  png_uint_32 exif_size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &exif_size, &exif) != 0)
    pixels.exif.assign(kExifPrefix).append(exif, exif + exif_size);
  pixels.profile = png_profile(png, info);
  return pixels;
}

std::string encode_rgb_png(std::size_t columns, std::size_t rows, const std::uint8_t* samples) {
  return encode(columns, rows, 8, PNG_COLOR_TYPE_RGB, samples);
}

std::string encode_grey_png(std::size_t columns, std::size_t rows, bool has_alpha,
                            const std::uint16_t* samples) {
  return encode(columns, rows, 16, has_alpha ? PNG_COLOR_TYPE_GRAY_ALPHA : PNG_COLOR_TYPE_GRAY,
                samples);
}

}  // namespace bumpfit
