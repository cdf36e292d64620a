#include <doctest/doctest.h>
#include <zlib.h>

#include "core/io/files/input_file.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/raster_file.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

using namespace std::string_literals;

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

std::string as_big_endian(uLong number) {
  return as_utf16(
      std::u16string{static_cast<char16_t>(number >> 16U), static_cast<char16_t>(number)}, true);
}

std::string textured_ply(const std::string& faces) {
  std::string text = "ply\nformat ascii 1.0\nelement vertex 3\n";
  for (const char* name : {"x", "y", "z", "nx", "ny", "nz", "s", "t", "red", "green", "blue"})
    text += "property float "s + name + "\n";
  return text + "element face " + (faces.empty() ? "0" : "1") +
         "\nproperty list uchar int vertex_indices\nend_header\n"
         "0 0 0 0 1 0 0 0 1 0 0\n0 0 2 0 1 0 0 1 0 1 0\n2 0 0 0 1 0 1 0 0 0 1\n" +
         faces;
}

}  // namespace

TEST_CASE("every encoding and line end gives the same text") {
  Sandbox box;
  const std::u16string wide = u"1 µm\r\ncafé";
  for (const std::string& bytes :
       {"1 µm\ncafé"s, "\uFEFF1 µm\rcafé"s, "\uFEFF\uFEFF1 µm\r\r\ncafé\x1A"s,
        "1 \xB5m\r\ncaf\xE9"s, "1 µm\ncafé\0"s, as_utf16(u"\uFEFF" + wide, false),
        as_utf16(u"\uFEFF" + wide, true)}) {
    CHECK(read_text(box.write("t.txt", bytes)) == "1 µm\ncafé");
  }
  CHECK(read_text(box.write("t.txt", "")).empty());
  CHECK(read_text(box.write("t.txt", "\xFF\xFE\0\0\xB5\0\0\0"s)) == "µ");
  CHECK(read_text(box.write("t.txt", "\0\0\xFE\xFF\0\0\0\xB5"s)) == "µ");
  CHECK_CONTAINS(error_of([&] { read_text(box.write("t.txt", as_utf16(wide, false))); }),
                 "UTF-16 without a byte-order mark");
  // The last byte could begin a UTF-8 character, and all before it is ASCII.
  CHECK(read_text(box.write("t.txt", "g caf\xE9")) == "g café");
}

TEST_CASE("UTF-16 that is cut inside a character is refused") {
  Sandbox box;
  for (const bool big_endian : {false, true}) {
    const std::string bytes = as_utf16(u"\uFEFF1 2\U0001F600", big_endian);
    for (const std::size_t size : {7, 9, 10, 11}) {
      CHECK_CONTAINS(error_of([&] { read_text(box.write("t.txt", bytes.substr(0, size))); }),
                     "is damaged text");
    }
  }
}

TEST_CASE("a list of points is known by its header in every encoding") {
  Sandbox box;
  const std::string cut_character = "\uFEFFx,y,z\n#" + std::string(kHeadBytes - 11, ' ') + "µ";
  for (const std::string& bytes :
       {as_utf16(u"\uFEFFx,y,z\r1,2,3", true), "x,y,z (\xB5m)\n1,2,3"s, cut_character}) {
    CHECK(is_mesh_file(box.write("p.csv", bytes)));
  }
}

TEST_CASE("a header's units may stand in full-width parentheses, and in capitals") {
  Sandbox box;
  const auto file = box.write("p.csv", "X（MM）,Y（MM）,Z (\u039CM)\n0,0,1\n1,0,2\n0,1,3\n");
  const StatedUnits units = read_mesh(file, box.notes).units;
  CHECK(units.plane == 1e-3);
  CHECK(units.height == 1e-6);
}

TEST_CASE("a PNG is turned as its EXIF says") {
  Sandbox box;
  const std::array<std::uint16_t, 2> samples = {65535, 0};
  std::string png = encode_grey_png(2, 1, false, samples.data());
  const std::string chunk = "eXIfII*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\x08\0\0\0\0\0\0\0"s;
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  png.insert(png.find("IDAT") - 4, as_big_endian(chunk.size() - 4) + chunk + as_big_endian(crc));
  const Raster picture = light_of(read_picture(box.write("p.png", png)), 2, false);
  CHECK(picture.columns == 1);
  CHECK(picture.values == std::vector<double>{0, 1});
}

TEST_CASE("a refined PLY keeps its colours, normals and texture coordinates") {
  Workshop shop;
  shop.write("in.ply", textured_ply("3 0 1 2\n"));
  shop.run("apply", R"({"mesh": {"file": "in.ply", "refine": {"edge": 2.5}}})");
  for (const char* line :
       {"v 1 0 1 0 0.5 0.5\n", "vt 0.5 0.5\n", "vn 0 1 0\n", "f 2/2/2 4/4/4 1/1/1\n"})
    CHECK_CONTAINS(shop.read("o/surface.obj"), line);
}

TEST_CASE("a PLY cloud has its up axis detected, unlike a list of points") {
  Workshop shop;
  shop.write("in.ply", textured_ply(""));
  CHECK(shop.load(R"({"losses": [{"type": "height", "target": "in.ply"}]})").domain.up == Axis::kY);
}

}  // namespace bumpfit::test
