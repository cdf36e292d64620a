#include <doctest/doctest.h>

#include <cmath>

#include "core/io/raster/formats.hpp"
#include "core/io/raster/raster_file.hpp"
#include "tests/support/jpeg.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

/// 32 by 16 and black, but for a white 8 by 8 in the first corner.
std::string corner_jpeg(unsigned char orientation, bool progressive) {
  const std::array<unsigned char, 32> exif = {'E', 'x', 'i', 'f', 0, 0, 'M', 'M',        0,
                                              42,  0,   0,   0,   8, 0, 1,   1,          0x12,
                                              0,   3,   0,   0,   0, 1, 0,   orientation};
  std::vector rows(16, std::vector<JSAMPLE>(96));
  for (int y = 0; y < 8; ++y) std::fill_n(rows[y].begin(), 24, 255);
  return encode_jpeg(rows, 3, progressive, [&](j_compress_ptr writer) {
    jpeg_write_marker(writer, JPEG_APP0 + 1, exif.data(), exif.size());
  });
}

}  // namespace

TEST_CASE("a picture becomes linear luminance, and is averaged as light") {
  Workshop shop;
  const std::array<std::uint8_t, 12> colours = {255, 0, 0, 0, 255, 0, 0, 0, 255, 128, 128, 128};
  const auto file = shop.write("p.png", encode_rgb_png(4, 1, colours.data()));
  const std::array lights = {0.2126, 0.7152, 0.0722, 0.21586};
  for (std::size_t i = 0; i < 4; ++i)
    CHECK(std::abs(light_of(read_picture(file), 4, false).values[i] - lights[i]) < 1e-5);
  CHECK(std::abs(light_of(read_picture(file), 2, false).values[0] - (0.2126 + 0.7152) / 2) < 1e-9);
  CHECK(std::abs(light_of(read_picture(file), 4, true).values[3] - 0.21223) < 1e-5);
  CHECK(light_of(read_picture(file), 10, false).rows == 3);

  const std::array<std::uint16_t, 4> with_alpha = {65535, 65535, 65535, 0};
  CHECK(light_of(read_picture(shop.write("a.png", encode_grey_png(2, 1, true, with_alpha.data()))),
                 2, false)
            .values == std::vector<double>{1, 0});
}

TEST_CASE("a JPEG stands as its EXIF says, and one that is cut off is an error") {
  Workshop shop;
  const std::array<std::size_t, 8> white_at = {0, 3, 7, 4, 0, 1, 7, 6};
  for (unsigned char orientation = 1; orientation <= 8; ++orientation) {
    const std::string bytes = corner_jpeg(orientation, orientation % 2 == 0);
    const Raster picture = light_of(read_picture(shop.write("p.jpg", bytes)), 4, false);
    CHECK(picture.columns == (orientation < 5 ? 4 : 2));
    CHECK(picture.values[white_at[orientation - 1]] > 0.98);
    // Phones leave stray bytes before the last marker, and pad the file after it.
    const std::string padded = std::string(bytes).insert(bytes.size() - 2, 40, '\0') + "pad";
    CHECK(light_of(read_picture(shop.write("phone.jpg", padded)), 4, false).values ==
          picture.values);
    CHECK_CONTAINS(error_of([&] {
                     light_of(
                         read_picture(shop.write("cut.jpg", bytes.substr(0, bytes.size() - 9))), 4,
                         false);
                   }),
                   "cut.jpg");
  }
}

}  // namespace bumpfit::test
