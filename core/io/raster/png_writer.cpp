#include <png.h>

#include <stdexcept>

#include "core/io/raster/pixels.hpp"

namespace bumpfit {
namespace {

std::string encode(std::size_t columns, std::size_t rows, png_uint_32 format, const void* samples) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(columns);
  image.height = static_cast<png_uint_32>(rows);
  image.format = format;
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size =
      PNG_IMAGE_PNG_SIZE_MAX(image);  // NOLINT(bugprone-implicit-widening-of-multiplication-result)
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, samples, 0, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot encode a PNG: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

std::string encode_rgb_png(std::size_t columns, std::size_t rows, const std::uint8_t* samples) {
  return encode(columns, rows, PNG_FORMAT_RGB, samples);
}

std::string encode_grey_png(std::size_t columns, std::size_t rows, bool has_alpha,
                            const std::uint16_t* samples) {
  return encode(columns, rows, has_alpha ? PNG_FORMAT_LINEAR_Y_ALPHA : PNG_FORMAT_LINEAR_Y,
                samples);
}

}  // namespace bumpfit
