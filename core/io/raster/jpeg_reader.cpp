#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

// This needs <cstdio> and does not include it.
#include <jpeglib.h>

// This needs jpeglib.h and does not include it.
#include <jerror.h>

#include "core/base/scope_exit.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {
namespace {

[[noreturn]] void on_error(j_common_ptr reader) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  reader->err->format_message(reader, message.data());
  throw InputError(*static_cast<const std::filesystem::path*>(reader->client_data),
                   fmt::format("is a JPEG that cannot be read ({}); save it again as RGB or grey",
                               message.data()));
}

/// libjpeg only warns of pixels that are lost, and makes them up. Its other warnings concern stray
/// bytes and odd headers, which phones write and which change no pixel.
void on_message(j_common_ptr reader, int level) {
  constexpr std::array kLosses = {JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE,
                                  JWRN_ARITH_BAD_CODE, JWRN_MUST_RESYNC};
  if (level < 0 && std::ranges::count(kLosses, reader->err->msg_code) > 0) on_error(reader);
}

}  // namespace

DecodedPixels decode_jpeg(std::string_view bytes, const std::filesystem::path& file) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct reader{};
  reader.err = jpeg_std_error(&errors);
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  reader.client_data = const_cast<std::filesystem::path*>(&file);
  jpeg_create_decompress(&reader);
  const ScopeExit destroy([&] { jpeg_destroy_decompress(&reader); });
  jpeg_mem_src(&reader, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&reader, JPEG_APP0 + 1, 0xFFFF);
  jpeg_save_markers(&reader, JPEG_APP0 + 2, 0xFFFF);
  jpeg_read_header(&reader, TRUE);

  DecodedPixels pixels;
  pixels.columns = reader.image_width;
  pixels.rows = reader.image_height;
  check_raster_size(pixels.columns, pixels.rows, file);
  // Each block of pixels takes a bit at the least.
  constexpr std::size_t kMostPixelsPerByte = std::size_t{8} * DCTSIZE2;
  if (pixels.columns * pixels.rows > std::max(kCheapPixels, kMostPixelsPerByte * bytes.size()))
    throw InputError(file, "is a damaged JPEG (too short for its size); save it again");
  JOCTET* profile = nullptr;
  const ScopeExit release([&] { std::free(profile); });  // NOLINT(*-no-malloc): libjpeg's buffer
  if (unsigned size = 0; jpeg_read_icc_profile(&reader, &profile, &size) != 0)
    pixels.profile.assign(profile, profile + size);
  for (const auto* marker = reader.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifPrefix)) pixels.exif = data;
  }
  reader.out_color_space = reader.num_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_start_decompress(&reader);
  pixels.channels = reader.output_components;
  std::vector<JSAMPLE> row(pixels.columns * pixels.channels);
  pixels.samples.reserve(row.size() * pixels.rows);
  while (reader.output_scanline < reader.output_height) {
    JSAMPROW start = row.data();
    jpeg_read_scanlines(&reader, &start, 1);
    pixels.samples.insert(pixels.samples.end(), row.begin(), row.end());
  }
  jpeg_finish_decompress(&reader);
  return pixels;
}

}  // namespace bumpfit
