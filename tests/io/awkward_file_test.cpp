// Files that are well formed, but easily taken for something else.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/formats.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

std::string height_config(const std::string& target, const std::string& keys = "") {
  return fmt::format(R"({{"losses": [{{"type": "height", "target": "{}"{}}}]}})", target, keys);
}

/// Returns a closed plate of 100 x 60 x 5 whose top is a fan of slivers, as CAD programs make it.
std::string fan_plate() {
  constexpr int kSteps = 60;
  std::vector<Point> rim;
  for (int k = 0; k <= kSteps; ++k) rim.push_back({100, 60.0 * k / kSteps});
  rim.insert(rim.end(), {{0, 60}, {0, 0}});
  const std::size_t n = rim.size();
  std::string text;
  for (const Point& p : rim) text += fmt::format("v {0} {1} 5\nv {0} {1} 0\n", p.x, p.y);
  for (std::size_t k = 0; k < n; ++k) {
    const std::size_t a = 2 * k + 1;
    const std::size_t b = 2 * ((k + 1) % n) + 1;
    text += fmt::format("f {} {} {} {}\n", a + 1, b + 1, b, a);
    if (k + 2 < n)
      text += fmt::format("f {} {} {}\nf {} {} {}\n", 2 * n - 1, a, b, 2 * n, b + 1, a + 1);
  }
  return text;
}

}  // namespace

TEST_CASE_FIXTURE(
    Workshop,
    "heights that are coded as colours are decoded under the key that the refusal names") {
  const std::array<std::uint8_t, 12> colours = {1, 138, 136, 1, 140, 124, 128, 5, 64, 0, 0, 0};
  write("t.png", encode_rgb_png(2, 1, colours.data()));
  CHECK_CONTAINS(refusal(height_config("t.png")), R"("encoding" set to "terrain-rgb")");
  std::vector<std::uint8_t> scale;
  for (int k = 0; k < 256; ++k) {
    for (const int value : {k, 255 - std::abs(2 * k - 255), 255 - k})
      scale.push_back(static_cast<std::uint8_t>(value));
  }
  write("t.png", encode_rgb_png(16, 16, scale.data()));
  CHECK_CONTAINS(refusal(height_config("t.png")), "a colour scale");
  write("t.png", encode_rgb_png(2, 2, colours.data()));
  const auto decoded = [&](HeightCoding coding) {
    return read_raster(path("t.png"), {{}, {}, {}, coding}, notes).values;
  };
  CHECK(decoded(HeightCoding::kTerrainRgb)[0] == 100);
  CHECK(decoded(HeightCoding::kTerrainRgb)[1] == 150);
  CHECK(decoded(HeightCoding::kTerrarium)[2] == 5.25);
}

TEST_CASE_FIXTURE(Workshop, "a format that is not read is named, with those that are") {
  write("t.nc", std::string("\x89HDF\r\n\x1A\n\0\0\0\0\0", 13));
  CHECK_CONTAINS(refusal(height_config("t.nc")),
                 "NetCDF file, and is not read; save the heights as GeoTIFF");
  write("t.raw", std::string(64, '\0'));
  CHECK_CONTAINS(refusal(height_config("t.raw")), "save the heights as GeoTIFF");
  write("t.xyz",
        "Zygo XYZ Data File - Format 1\n1 8 3 5 \"date\"\n0 0 0 0 0 0\n#\n0 0 1\n1 0 No Data\n0 1 "
        "1\n");
  CHECK_CONTAINS(refusal(height_config("t.xyz")), "is a Zygo XYZ file");
  write("p.svg", "<svg></svg>");
  CHECK_CONTAINS(error_of([&] { read_picture(path("p.svg")); }), "is an SVG drawing");
}

TEST_CASE_FIXTURE(Workshop, "a table of three columns is read as points, or the doubt is named") {
  std::string rows;
  for (int k = 0; k < 16; ++k) rows += fmt::format("{},{},{}\n", k % 4 * 10, k / 4, k % 3);
  write("t.csv", "Northing (m),Easting (m),Elevation (m)\n" + rows);
  CHECK(load(height_config("t.csv")).domain.box.size() == Point{3, 30});
  write("t.txt", rows);
  CHECK(load(height_config("t.txt")).domain.box.size() == Point{30, 3});
  std::string scattered;
  for (int k = 0; k < 16; ++k)
    scattered += fmt::format("{},{},{}\n", k * 7 % 16, k * 5 % 13, k % 3);
  write("t.txt", scattered);
  CHECK_CONTAINS(refusal(height_config("t.txt")), R"("layout": "points")");
  CHECK(load(height_config("t.txt", R"(, "layout": "matrix")")).vertex_count == 48);
  CHECK(notes.warnings.empty());
  CHECK(run("apply", height_config("t.txt", R"(, "layout": "points")"))["vertices"] == 16);
  CHECK(shell("bumpfit apply o/result.json -o p").status == 0);
}

TEST_CASE_FIXTURE(Workshop, "a row or a column of totals is refused") {
  write("c.csv", "name,x,y\na,1,2\nb,3,4\nTotal,4,6\n");
  CHECK_CONTAINS(error_of([&] { read_centers(path("c.csv"), {}); }), "c.csv:4: the row \"Total\"");
  write("t.csv", "a,1,2\nb,3,4\nSum:,4,6\n");
  CHECK_CONTAINS(refusal(height_config("t.csv")), "t.csv:3: the row");
  write("t.csv", "a,b,Total\n1,2,3\n3,4,7\n");
  CHECK_CONTAINS(refusal(height_config("t.csv")), "column \"Total\"");
}

TEST_CASE_FIXTURE(Workshop,
                  "an STL far from the origin is moved, and the report says by how much") {
  const auto report = run(
      "apply",
      R"({"mesh": {"grid": {"size": [3.9, 2.9], "vertices": [40, 30], "origin": [500000.173, 5400000.506]}},
      "export": {"solid": {"thickness": 1}}})");
  CHECK(report["solid"]["watertight"] == true);
  CHECK(report["solid"]["stl_offset"] == nlohmann::json{500000, 5400000, 0});
  const auto farthest = [&](const char* name) {
    return std::ranges::max(read_stl(path(name)).positions, {},
                            [](const Vec3& p) { return p[1]; })[1];
  };
  CHECK(std::abs(farthest("o/solid.stl") - 5400003.406) < 1e-6);
  // Other programs skip the header.
  write("plain.stl", std::string(80, ' ') + read("o/solid.stl").substr(80));
  CHECK(std::abs(farthest("plain.stl") - 3.406) < 1e-6);
}

TEST_CASE_FIXTURE(Workshop, "refining a fan of slivers gives few and well-shaped triangles") {
  Mesh mesh = read_obj(write("m.obj", fan_plate()));
  std::vector<bool> moving = upward_faces(mesh, Axis::kZ, true);
  refine(mesh, moving, 2);
  CHECK(is_watertight(mesh));
  std::vector<double> heights;
  double longest = 0;
  double area = 0;
  for (const Triangle& t : triangles_of(mesh, moving)) {
    const Vec3 a = mesh.positions[t[1]] - mesh.positions[t[0]];
    const Vec3 b = mesh.positions[t[2]] - mesh.positions[t[0]];
    const double side = std::max({length(a), length(b), length(a - b)});
    longest = strict_max(longest, side);
    area += length(cross(a, b)) / 2;
    heights.push_back(cross(a, b)[2] / (side * side));
  }
  CHECK(longest <= 2);
  CHECK(std::abs(area - 6000) < 1e-6);
  CHECK(std::ranges::min(heights) > 0.2);
  // A grid with diagonals of 2 has 3,000 vertices.
  CHECK(mesh.positions.size() < 6000);
}

TEST_CASE_FIXTURE(Workshop, "refining slivers keeps the borders of materials and the texture") {
  write(
      "m.obj",
      "v 0 0 0\nv 40 0 0\nv 40 2 0\nv 0 2 0\nv 0 4 0\nvt 0 0\nvt 1 0\nvt 1 0.5\nvt 0 0.5\nvt 0 1\n"
      "usemtl a\nf 1/1 2/2 3/3 4/4\nusemtl b\nf 4/4 3/3 5/5\n");
  run("apply", R"({"mesh": {"file": "m.obj", "refine": {"edge": 1}}})");
  const Mesh mesh = read_obj(path("o/surface.obj"));
  double first_area = 0;
  for (Index face = 0; face < mesh.run_starts.at(1); ++face)
    first_area += area_normal(mesh, face)[2] / 2;
  CHECK(std::abs(first_area - 80) < 1e-9);
  double worst = 0;
  for (std::size_t k = 0; k < mesh.corners.size(); ++k) {
    const Vec3& p = mesh.positions[mesh.corners[k]];
    worst = strict_max(
        worst, length(mesh.textures[mesh.corner_textures[k]] - Vec3{p[0] / 40, p[1] / 4, 0}));
  }
  CHECK(worst < 1e-12);
}

TEST_CASE_FIXTURE(Workshop, "a disc's heightmap holds 0 outside") {
  run("apply",
      R"({"mesh": {"grid": {"size": 8, "vertices": [9, 9], "outline": "disc"}}, "field": {"tilt": [1, 0]}, "export": {"heightmap": {}}})");
  const Pixels pixels = read_picture(path("o/heightmap.png"));
  CHECK(pixels.value(0, 1) == 0);
  CHECK(pixels.value(0, 0) == 0);
}

TEST_CASE_FIXTURE(Workshop,
                  "materials in a folder with a space are copied, and numbered groups stay apart") {
  write("my parts/wood grain.png", "");
  write("my parts/m.mtl", "newmtl Material #25\nmap_Kd -s 1 1 1 wood grain.png\n");
  write("my parts/m.obj",
        "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\ng Part#1 # first\nf 1 2 3\ng Part#2\nf "
        "1 3 4\n");
  const auto moving = [&](const char* group) {
    return run(
        "apply",
        fmt::format(R"({{"mesh": {{"file": "my parts/m.obj", "select": {{"group": "{}"}}}}}})",
                    group))["moving_vertices"];
  };
  CHECK(moving("Part#1") == 3);
  CHECK(read("o/surface.obj").starts_with("mtllib surface-materials-1.mtl\n"));
  CHECK(read("o/surface-materials-1.mtl") ==
        "newmtl Material #25\nmap_Kd -s 1 1 1 ../my parts/wood grain.png\n");
}

TEST_CASE_FIXTURE(Workshop, "a name that is not UTF-8 is refused plainly") {
  write("h\xF6he/t.csv", "1,2\n3,5\n");
  write("h\xF6he/c.json", height_config("t.csv"));
  write("c.json", "{}");
  for (const std::string command :
       {"init height h*/t.csv", "apply h*/c.json -o o", "apply c.json --target h*/t.csv"}) {
    const ProgramRun refused = shell("bumpfit " + command);
    CHECK(refused.status == 2);
    CHECK_CONTAINS(refused.err, "is not UTF-8");
  }
}

}  // namespace bumpfit::test
