// libpng's classic interface: the simplified one would apply gamma to the heights.
#include <fmt/format.h>
#include <png.h>

#include <cmath>
#include <cstring>
#include <memory>

#include "core/raster/formats.hpp"
#include "core/raster/pixels.hpp"
#include "core/support/memory.hpp"

namespace bumpfit {
namespace {

/// No deflate stream unpacks to more than this many times its size.
constexpr std::size_t kBestCompression = 1040;

class PngReader {
 public:
  PngReader(std::string_view bytes, const std::filesystem::path& file)
      : rest_(bytes),
        file_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Pixels read() {
    png_set_read_fn(png_, this, on_read);
    png_read_info(png_, info_);
    Pixels raster;
    raster.columns = png_get_image_width(png_, info_);
    raster.rows = png_get_image_height(png_, info_);
    check_raster_size(raster.columns, raster.rows, file_);
    if (png_get_rowbytes(png_, info_) * raster.rows > kBestCompression * rest_.size()) {
      png_error(png_, "too short for its size");
    }
    // Expanding stretches grey of 1, 2 or 4 bits to 255, which is undone below.
    const int depth = png_get_bit_depth(png_, info_);
    const bool is_grey = png_get_color_type(png_, info_) == PNG_COLOR_TYPE_GRAY;
    const int stretch = is_grey && depth < 8 ? 255 / ((1 << depth) - 1) : 1;
    png_set_expand(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);

    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    require_memory(3 * static_cast<double>(row_bytes * raster.rows), file_.string());
    // Left untouched, so that a false size costs no memory.
    const auto pixels =
        std::make_unique_for_overwrite<png_byte[]>(row_bytes * raster.rows);  // NOLINT(*-c-arrays)
    std::vector<png_bytep> rows(raster.rows);
    for (std::size_t row = 0; row < raster.rows; ++row) rows[row] = &pixels[row * row_bytes];
    png_read_image(png_, rows.data());
    png_read_end(png_, nullptr);

    raster.channels = png_get_channels(png_, info_);
    raster.brightest = depth == 16 ? 65535 : 255 / stretch;
    raster.samples.resize(raster.columns * raster.rows * raster.channels);
    for (std::size_t i = 0; i < raster.samples.size(); ++i) {
      raster.samples[i] = static_cast<std::uint16_t>(
          // NOLINTNEXTLINE(clang-analyzer-core.Undefined*): libpng has filled them
          depth == 16 ? pixels[2 * i] * 256 + pixels[2 * i + 1] : pixels[i] / stretch);
    }
    png_uint_32 exif_size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(png_, info_, &exif_size, &exif) != 0)
      raster.exif.assign(exif, exif + exif_size);
    return raster;
  }

 private:
  [[noreturn]] static void on_error(png_structp png, png_const_charp message) {
    throw InputError(static_cast<PngReader*>(png_get_error_ptr(png))->file_,
                     fmt::format("is a damaged PNG ({}); save it again", message));
  }

  /// Warnings concern colour profiles and text, which heights do not use.
  static void on_warning(png_structp, png_const_charp) {}

  static void on_read(png_structp png, png_bytep to, std::size_t count) {
    std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "cut off");
    std::memcpy(to, rest.data(), count);
    rest.remove_prefix(count);
  }

  std::string_view rest_;
  const std::filesystem::path& file_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Pixels decode_png(std::string_view bytes, const std::filesystem::path& file) {
  return PngReader(bytes, file).read();
}

Raster parse_png(std::string_view bytes, const std::filesystem::path& file, Notes& notes) {
  const Pixels pixels = decode_png(bytes, file);
  Raster raster{pixels.columns, pixels.rows, std::vector<double>(pixels.columns * pixels.rows)};
  bool has_colour = false;
  for (std::size_t i = 0; i < raster.values.size(); ++i) {
    const std::uint16_t* at = &pixels.samples[i * pixels.channels];
    if (pixels.channels % 2 == 0 && at[pixels.channels - 1] == 0) {
      raster.values[i] = NAN;
    } else if (pixels.channels < 3 || (at[0] == at[1] && at[0] == at[2])) {
      raster.values[i] = at[0];
    } else {
      has_colour = true;
      raster.values[i] = luminance(at[0], at[1], at[2]);
    }
  }
  if (has_colour) {
    notes.warnings.push_back(file.string() +
                             ": is in colour, so its heights are 0.2126 R + 0.7152 G + 0.0722 B;"
                             " if the colours are a scale, save it in grey instead");
  }
  return raster;
}

}  // namespace bumpfit
