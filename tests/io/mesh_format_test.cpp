// STL, PLY and lists of points, and an OBJ's materials.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "core/io/files/binary.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

std::vector<Vec3> square() { return {{0, 0, 0.5}, {2, 0, 0.5}, {2, 2, -1}, {0, 2, 0.5}}; }

std::string binary_stl() {
  std::string bytes = "solid, but binary";
  bytes.resize(80);
  bytes += bytes_of(std::uint32_t{2});
  for (const Triangle& t : {Triangle{0, 1, 2}, Triangle{0, 2, 3}}) {
    bytes.append(12, '\0');
    for (const Index corner : t) {
      for (const Vec3 point = square()[corner]; const double value : point)
        bytes += bytes_of(static_cast<float>(value));
    }
    bytes.append(2, '\0');
  }
  return bytes;
}

constexpr const char* kAsciiStl =
    "solid a\r\nfacet normal 0 0 1\r\nouter loop\r\n\tvertex 0 0 0,5\r\nvertex 2 0 5e-1\r\nvertex "
    "2 2 -1\r\nendloop\r\nendfacet\r\nendsolid\r\n"
    "SOLID b\nFACET NORMAL 0 0 1\nOUTER LOOP\nVERTEX 0 0 .5\nVERTEX 2 2 -1\nVERTEX 0 2 "
    ".5\nENDLOOP\nENDFACET\nENDSOLID b";

std::string ply(const std::string& format) {
  std::string bytes =
      "ply\r\nformat " + format +
      " 1.0\r\ncomment made up\r\nelement vertex 4\r\nproperty float z\r\nproperty short x\r\n"
      "property double y\r\nproperty uchar red\r\nproperty uchar green\r\nproperty uchar blue\r\n"
      "element face 2\r\nproperty uchar flags\r\nproperty list uchar int "
      "vertex_index\r\nend_header\r\n";
  const auto put = [&](auto value) {
    std::string part(bytes_of(value));
    if (format == "binary_big_endian") std::ranges::reverse(part);
    bytes += format == "ascii" ? fmt::format("{} ", value) : part;
  };
  for (const Vec3& p : square()) {
    put(static_cast<float>(p[2]));
    put(static_cast<std::int16_t>(p[0]));
    put(p[1]);
    for (const int channel : {255, 51, 0}) put(static_cast<std::uint8_t>(channel));
  }
  for (const int second : {1, 2}) {
    put(std::uint8_t{9});
    put(std::uint8_t{3});
    for (const int corner : {0, second, second + 1}) put(corner);
  }
  return bytes;
}

}  // namespace

TEST_CASE("STL and PLY in every encoding give the same mesh, and a cut-off one gives an error") {
  Sandbox box;
  for (const auto& file :
       std::vector<std::pair<std::string, std::string>>{{"m.STL", binary_stl()},
                                                        {"m.stl", kAsciiStl},
                                                        {"m.ply", ply("ascii")},
                                                        {"m.ply", ply("binary_little_endian")},
                                                        {"m.ply", ply("binary_big_endian")}}) {
    const Mesh mesh = read_mesh(box.write(file.first, file.second), box.notes);
    CHECK(mesh.positions == square());
    CHECK(mesh.corners == std::vector<Index>{0, 1, 2, 0, 2, 3});
    const auto cut = box.write(file.first, file.second.substr(0, file.second.size() - 12));
    CHECK_CONTAINS(error_of([&] { read_mesh(cut, box.notes); }), file.first);
  }
  CHECK(box.notes.warnings.empty());
}

TEST_CASE("a PLY's colours reach both exports") {
  Workshop shop;
  shop.write("in.ply", ply("binary_big_endian"));
  shop.run(
      "apply",
      R"({"mesh": {"file": "in.ply", "up": "z"}, "field": {"offset": 1}, "export": {"ply": true}})");
  CHECK_CONTAINS(shop.read("o/surface.obj"), "v 2 0 1.5 1 0.2 0\n");
  const Mesh exported = read_mesh(shop.path("o/surface.ply"), shop.notes);
  CHECK(exported.positions == read_mesh(shop.path("o/surface.obj"), shop.notes).positions);
  CHECK(exported.colours == std::vector(4, Vec3{1, 0.2, 0}));
}

TEST_CASE("a header that claims too much, or a wrong index, is refused") {
  Sandbox box;
  const auto error = [&](const std::string& name, const std::string& bytes) {
    return error_of([&] { read_mesh(box.write(name, bytes), box.notes); });
  };
  const auto edited = [](std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);
  };
  CHECK_CONTAINS(error("m.ply", edited(ply("ascii"), "vertex 4", "vertex 200000000")),
                 "holds less than its header declares");
  CHECK_CONTAINS(error("m.ply", edited(ply("ascii"), "vertex 4", "vertex 9000000000")),
                 "claims more than");
  CHECK_CONTAINS(error("m.ply", edited(ply("ascii"), "face 2", "face 1")), "holds more than");
  CHECK_CONTAINS(error("m.ply", edited(ply("ascii"), "0 2 3", "0 2 4")), "face 1 uses vertex 4");
  CHECK_CONTAINS(error("m.stl", binary_stl().replace(83, 1, "\x7F")),
                 "claims 2130706434 triangles");
  CHECK_CONTAINS(error("m.stl", edited(kAsciiStl, "5e-1", "5x")), "m.stl:5:");
  CHECK_CONTAINS(error("m.stl", edited(kAsciiStl, "vertex 2 2 -1", "")), "m.stl:8:");
}

TEST_CASE("a list of points reads by its header or by position, and is resampled as a target") {
  Workshop shop;
  for (const auto& [name, text] : std::vector<std::pair<std::string, std::string>>{
           {"p.xyz", "//X Y Z Intensity\n4\n0 0 .5 9\n2 0 .5 9\n2 2 -1 9\n0 2 .5 9"},
           {"p.csv",
            "Scan 7;;;\r\n\r\nid;Z "
            "(mm);X;Y\r\na;0,5;0;0\r\nb;0,5;2;0\r\n;;;\r\nc;-1;2;2\r\nd;;1;1\r\ne;0,5;0;2\r\n"}}) {
    CHECK(read_mesh(shop.write(name, text), shop.notes).positions == square());
  }
  CHECK_CONTAINS(
      error_of([&] { read_mesh(shop.write("p.xyz", "0 0 1\n1 0\n1 1 1\n"), shop.notes); }),
      "p.xyz:2:");

  std::string scan = "x,y,z\n";
  for (int i = 0; i < 400; ++i) {
    const Point p{std::fmod(i * 0.7548777, 1) * 12 - 1, std::fmod(i * 0.5698403, 1) * 12 - 1};
    scan += fmt::format("{},{},{}\n", p.x, p.y, 3 + 0.5 * (p.x - 5) - 0.25 * (p.y - 5));
  }
  shop.write("scan.csv", scan);
  const auto loss = shop.run("apply", R"({"mesh": {"grid": {"size": [10, 10], "vertices": [8, 8]}},
      "field": {"offset": 3, "tilt": [0.5, -0.25]}, "losses": [{"type": "height", "target": "scan.csv"}]})")
                        ["losses"][0];
  CHECK(loss["missing"] == 0);
  CHECK(number_at(loss, "max_error") < 1e-5);
}

TEST_CASE("a list of points has z up whatever its range, and its result runs again") {
  Workshop shop;
  shop.write("p.csv", "x;y;z\n0;0;1.500\n2;0;-9999\n2;1;900\n0;1;3\n");
  CHECK(
      shop.run(
          "apply",
          R"({"losses": [{"type": "height", "target": "p.csv", "decimal": ".", "nodata": -9999}]})")
          ["losses"][0]["max_error"] == 900);
  CHECK(shop.shell("bumpfit apply o/result.json -o again").status == 0);
}

TEST_CASE("the export's material files resolve from its own folder") {
  Workshop shop;
  shop.write("in/my look.mtl", "newmtl a\n");
  shop.write("in/sub/b.mtl", "newmtl b\n");
  shop.write("in/m.obj",
             "mtllib my look.mtl\nmtllib sub\\b.mtl gone.mtl # two\n# mtllib x\nv 0 0 0\nv 1 0 "
             "0\nv 0 1 0\nusemtl a\nf 1 2 3\n");
  shop.run("apply", R"({"mesh": {"file": "in/m.obj"}})");
  CHECK_CONTAINS(
      shop.read("o/surface.obj"),
      "mtllib surface-materials-1.mtl\nmtllib ../in/sub/b.mtl gone.mtl # two\n# mtllib x\n");
}

}  // namespace bumpfit::test
