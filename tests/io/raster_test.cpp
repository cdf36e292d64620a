#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <png.h>

#include <cmath>

#include "core/io/raster/raster_file.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

using namespace std::string_literals;

/// "columns x rows: values"
std::string read_back(Sandbox& box, const std::string& name, const std::string& bytes,
                      const RasterOptions& options = {}) {
  box.notes = {};
  const Raster raster = read_raster(box.write(name, bytes), options, box.notes);
  return fmt::format("{}x{}: {}", raster.columns, raster.rows, fmt::join(raster.values, " "));
}

std::string refusal(Sandbox& box, const std::string& name, const std::string& bytes) {
  return error_of([&] { read_back(box, name, bytes); });
}

/// Two rows of two pixels, with a gamma that a reader must ignore.
std::string make_png(int depth, int colour_type, std::vector<png_byte> pixels,
                     bool interlaced = false) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp from, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(from))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, 2, 2, depth, colour_type,
               interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_set_gAMA(png, info, 0.35);
  std::array<png_bytep, 2> rows = {pixels.data(), pixels.data() + pixels.size() / 2};
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

std::string make_npy(const std::string& type, const std::string& shape, const std::string& data,
                     const std::string& fortran = "False") {
  const std::string header = fmt::format(
      "{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type, fortran, shape);
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

}  // namespace

TEST_CASE("a PNG gives its stored values") {
  Sandbox box;
  const std::vector<png_byte> ramp = {0, 1, 1, 2, 128, 0, 255, 255};
  CHECK(read_back(box, "a.png", make_png(16, PNG_COLOR_TYPE_GRAY, ramp)) ==
        "2x2: 1 258 32768 65535");
  CHECK(read_back(box, "a.png", make_png(16, PNG_COLOR_TYPE_GRAY, ramp, true)) ==
        "2x2: 1 258 32768 65535");
  CHECK(read_back(box, "a.png", make_png(8, PNG_COLOR_TYPE_GRAY, {0, 7, 99, 255})) ==
        "2x2: 0 7 99 255");
  CHECK(read_back(box, "a.png", make_png(4, PNG_COLOR_TYPE_GRAY, {0x1F, 0x70})) == "2x2: 1 15 7 0");
  CHECK(read_back(box, "a.png", make_png(8, PNG_COLOR_TYPE_GA, {5, 255, 6, 0, 7, 1, 8, 9})) ==
        "2x2: 5 nan 7 8");
  CHECK(read_back(box, "a.png",
                  make_png(8, PNG_COLOR_TYPE_RGB, {1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4})) ==
        "2x2: 1 2 3 4");
  CHECK(box.notes.warnings.empty());
  const std::string colours = make_png(8, PNG_COLOR_TYPE_RGB, {1, 9, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4});
  CHECK(read_back(box, "a.png", colours, {{}, {}, {}, {}, {}, 2}) == "2x2: 9 2 3 4");
  CHECK(read_back(box, "a.png", colours).starts_with("2x2: 6.72"));
}

TEST_CASE("an NPY reads in any type and order") {
  Sandbox box;
  CHECK(read_back(box, "a.npy", make_npy("|u1", "2, 3", "\1\2\3\4\5\xFF")) == "3x2: 1 2 3 4 5 255");
  CHECK(read_back(box, "a.npy", make_npy("|i1", "2, 3", "\1\2\3\4\5\xFF", "True")) ==
        "3x2: 1 3 5 2 4 -1");
  CHECK(read_back(box, "a.npy", make_npy(">i2", "1, 2, 2", "\1\0\0\1\xFF\xFE\0\0"s)) ==
        "2x2: 256 1 -2 0");
  CHECK(read_back(box, "a.npy", make_npy("<f2", "2, 2", "\0\x3C\0\xC1\0\x7E\0\0"s)) ==
        "2x2: 1 -2.5 nan 0");
  const std::array<float, 4> floats = {1.5F, -3.4e38F, 2, 3};
  const std::string data(reinterpret_cast<const char*>(floats.data()), sizeof floats);
  CHECK(read_back(box, "a.npy", make_npy("<f4", "2, 2", data), {std::vector{-3.4e38}, {}}) ==
        "2x2: 1.5 nan 2 3");
}

TEST_CASE("a binary file cut off at any length is an error") {
  Sandbox box;
  const std::string png = make_png(8, PNG_COLOR_TYPE_GRAY, {0, 7, 99, 255});
  const std::string npy = make_npy("|u1", "2, 2", "\1\2\3\4");
  for (std::size_t size = 0; size < png.size(); ++size)
    CHECK_CONTAINS(refusal(box, "a.png", png.substr(0, size)), "a.png: ");
  for (std::size_t size = 0; size < npy.size(); ++size)
    CHECK_CONTAINS(refusal(box, "a.npy", npy.substr(0, size)), "a.npy: ");
  CHECK_CONTAINS(refusal(box, "a.npy", make_npy("<c8", "2, 2", "")), "type \"<c8\"");
  CHECK_CONTAINS(refusal(box, "a.npy", make_npy("|u1", "4,", "1234")), "shape");
  CHECK_CONTAINS(refusal(box, "a.npy", make_npy("|u1", "99999999999, 99999999999", "")),
                 "claims 99999999999 x");
  CHECK_CONTAINS(refusal(box, "a.tif", "II*\0...."s),
                 kHasGdal ? "is a damaged TIFF" : "needs the GDAL library");
}

TEST_CASE("a text matrix reads the same however it was saved") {
  Sandbox box;
  std::string utf16 = "\xFF\xFE";
  for (const char c : "1.5\t-2\t3\r\n4\t5\t60\r\n"s) utf16 += {c, '\0'};
  for (const std::string& text :
       {"1.5,-2,3\n4,5,60\n"s,
        "\xEF\xBB\xBF"
        "1.5,-2,3\r\n4,5,60"s,
        "1.5,-2,3\r4,5,60\r"s, utf16, "1.5, -2, 3\n\n+4, 5., 6e1\n\n"s, "1.5,-2,3,\n4,5,60,\n"s,
        "1,5;-2;3\n4;5;60\n"s, "  1,5  -2  3\n  4  5  60\n"s,
        "\"1,5\",\"-2\",\"3\"\n\"4\",\"5\",\"60\"\n"s, "# Width: 10 \xB5m\n1.5\t-2\t3\n4\t5\t60\n"s,
        "Scan 7,,\n,,\nV1,V2,V3\n1.5,-2,3\n4,5,60\n"s, "sep=;\n1.5;-2;3\n4;5;60\n"s,
        "Scan 7,,\n,,\n1.5,-2,3\n4,5,60\n"s, "####\n### Scan\n1.5,-2,3\n4,5,60\n"s,
        ",0,1,2\n0,1.5,-2,3\n1,4,5,60\n"s, ",5,7.5,10\n20,1.5,-2,3\n10,4,5,60\n"s,
        "1.5,-2,3\n4,5,60\n\0"s, "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,5,60\n"s,
        "a,1.5,-2,3\nb,4,5,60\n"s}) {
    INFO(text);
    CHECK(read_back(box, "a.csv", text) == "3x2: 1.5 -2 3 4 5 60");
    CHECK(box.notes.warnings.empty());
  }
  CHECK(read_back(box, "a.csv", "1,,NaN\n#N/A,5,6\n") == "3x2: 1 nan nan nan 5 6");
  CHECK(read_back(box, "a.csv", "1.234,5;2\n3;4\n") == "2x2: 1234.5 2 3 4");
  CHECK(read_back(box, "a.csv", "1,234;2\n3;4\n", {{}, ','}) == "2x2: 1.234 2 3 4");
}

TEST_CASE("a text matrix that could be misread is refused") {
  Sandbox box;
  CHECK_CONTAINS(refusal(box, "a.csv", "1,2,3\n4,5\n6,7,8\n"), "a.csv:2: has 2 cells");
  CHECK_CONTAINS(refusal(box, "a.csv", "1,2x,3\n4,5,6\n7,8,9\n"), "a.csv:1: \"2x\" in column 2");
  for (const std::string error : {"#DIV/0!", "#NAME?", "#WERT!", "####"}) {
    CHECK_CONTAINS(refusal(box, "a.csv", "1,2,3\n" + error + ",5,6\n7,8,9\n"),
                   "a.csv:2: \"" + error);
  }
  CHECK_CONTAINS(refusal(box, "a.csv", "1,2\n3,inf\n"), "a.csv:2: \"inf\"");
  CHECK_CONTAINS(refusal(box, "a.csv", "1,234;2\n3;4\n"), "thousands separator");
  CHECK_CONTAINS(refusal(box, "a.csv", "1.5;2\n3,5;4\n"), "a.csv:2: \"3,5\"");
  CHECK_CONTAINS(refusal(box, "a.csv", "x,y,z\n0,0,1\n1,0,2\n"), "list of points");
  CHECK_CONTAINS(refusal(box, "a.csv", "1,2,3\n"), "at least 2 x 2");
  CHECK_CONTAINS(refusal(box, "a.csv", "some words\n"), "no rows of numbers");
  CHECK_CONTAINS(refusal(box, "a.csv", "0,1,2\n7,5,9\n8,5,7\n"), "like a header");
  CHECK_CONTAINS(refusal(box, "a.csv", "inf,-Inf,3\n4,5,6\n7,8,9\n"), "a.csv:1: \"inf\"");
  std::string points = "across,along,level\n";
  for (int i = 0; i < 30; ++i) points += fmt::format("{},{},7\n", i % 6, i / 6);
  CHECK_CONTAINS(refusal(box, "a.csv", points), "a list of points");
}

}  // namespace bumpfit::test
