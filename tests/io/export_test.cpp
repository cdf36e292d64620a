#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/raster_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/verdict.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

struct Body {
  double volume = 0;
  bool has_paired_edges = true;
  std::map<double, int> heights;
};

Body measure(const Mesh& mesh) {
  Body body;
  std::map<std::pair<Index, Index>, int> edges;
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    const auto face = mesh.face(f);
    body.volume +=
        dot(mesh.positions[face[0]], cross(mesh.positions[face[1]], mesh.positions[face[2]])) / 6;
    for (std::size_t k = 0; k < 3; ++k) ++edges[{face[k], face[(k + 1) % 3]}];
  }
  for (const auto& [edge, count] : edges) {
    body.has_paired_edges =
        body.has_paired_edges && count == 1 && edges.contains({edge.second, edge.first});
  }
  for (const Vec3& p : mesh.positions) ++body.heights[p[2]];
  return body;
}

Vec3 polar(double radius, double turns) {
  const double angle = turns < 1 ? 2 * kPi * turns : 0;
  return {radius * std::cos(angle), radius * std::sin(angle), 0};
}

}  // namespace

TEST_CASE("a solid is closed, faces outward and is as thick as asked at its thinnest") {
  Workshop shop;
  shop.write_sheet("square.obj", 3, 3, [](double u, double v) {
    return Vec3{10 * u, 10 * v - 5, 0};
  });
  shop.write_sheet("clockwise.obj", 3, 3, [](double u, double v) {
    return Vec3{10 * u, 5 - 10 * v, 0};
  });
  shop.write_sheet("disc.obj", 11, 65, [](double u, double v) { return polar(10 * u, v); });
  shop.write_sheet("ring.obj", 9, 65, [](double u, double v) { return polar(2 + 8 * u, v); });
  const double polygon = 32 * std::sin(kPi / 32);
  for (const auto& [mesh, area] : std::map<std::string, double>{
           {"square", 100}, {"clockwise", 100}, {"disc", 100 * polygon}, {"ring", 96 * polygon}}) {
    INFO(std::string(mesh));
    for (const double depth : {0, 3}) {
      const auto report = shop.run(
          "apply", fmt::format(R"({{"mesh": {{"file": "{}.obj"}}, "field": {{"profile": "cone"}},
          "bumps": [{{"center": [5, 0], "radius": 2, "amplitude": {}}}], "export": {{"solid": {{"thickness": 2}}}}}})",
                               mesh, -depth));
      CHECK(report["solid"]["watertight"] == true);
      for (const char* file : {"o/solid.stl", "o/solid.obj"}) {
        const Body body = measure(read_mesh(shop.path(file), shop.notes));
        CHECK(body.has_paired_edges);
        CHECK(body.heights.begin()->first == -depth - 2);
        CHECK(std::next(body.heights.begin())->first == -depth);
        if (depth == 0) CHECK(std::abs(body.volume - 2 * area) < 1e-3);
      }
    }
  }
}

TEST_CASE("verify tells a sound solid from a damaged one, and scores it as it does the surface") {
  Workshop shop;
  shop.write_picture("f.png", 16, 16, letter_f);
  const auto report =
      shop.run("apply", R"({"mesh": {"grid": {"size": [20, 20], "vertices": [33, 33]}},
      "bumps": [{"center": [10, 10], "radius": 3, "amplitude": 0.2}], "export": {"solid": {"thickness": 2}},
      "losses": [{"type": "caustic", "target": "f.png", "resolution": 16, "distance": 80}]})");
  const auto verified = [&](const std::string& command) {
    return nlohmann::json::parse(shop.shell(command + " --json").out);
  };
  const auto solid = verified("bumpfit verify c.json o/solid.stl");
  CHECK(solid["watertight"] == true);
  CHECK(std::abs(number_at(solid, "peak_to_valley") - 0.2) < 1e-4);
  CHECK(std::abs(number_at(solid, "steepest_slope") -
                 std::atan(0.2 / 3 * std::exp(-0.5)) / kRadiansPerDegree) <
        0.25);  // facets overshoot the smooth slope
  CHECK(std::abs(number_at(solid, "losses/0/relative_error") -
                 number_at(report, "losses/0/relative_error")) < 1e-3);
  CHECK(verified("bumpfit verify c.json o/surface.obj")["watertight"] == false);
  CHECK(
      verified("sed '$d' o/solid.obj >holed.obj; bumpfit verify c.json holed.obj")["watertight"] ==
      false);
  const ProgramRun cut =
      shop.shell("head -c 500 o/solid.stl >cut.stl; bumpfit verify c.json cut.stl");
  CHECK(cut.status == 2);
  CHECK_CONTAINS(cut.err, "cut.stl");
}

TEST_CASE("a part that would not do what the report says is refused, or fails") {
  Workshop shop;
  shop.write_picture("f.png", 16, 16, letter_f);
  const std::string faces = "f 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";
  const std::string top = "v 0 0 1\nv 9 0 1\nv 9 9 1\nv 0 9 1\n";
  shop.write("slab.obj", "v 0 0 0\nv 9 0 0\nv 9 9 0\nv 0 9 0\n" + top + faces);
  shop.write("wedge.obj", "v 0 0 0\nv 9 0 0.5\nv 9 9 0.5\nv 0 9 0\n" + top + faces);
  CHECK_CONTAINS(
      shop.refusal(
          R"({"mesh": {"file": "wedge.obj"}, "losses": [{"type": "caustic", "target": "f.png", "distance": 80}]})"),
      "wedge.obj: 100.0% of its underside");
  CHECK_CONTAINS(
      failures_of(shop.load(
          R"({"mesh": {"file": "slab.obj"}, "bumps": [{"center": [0, 0], "radius": 2, "amplitude": -3}]})")),
      "sinks by 3 and the wall is 1 thick");
}

TEST_CASE("a heightmap and its scale give the surface back") {
  Workshop shop;
  for (const auto& [format, tolerance] :
       std::map<std::string, double>{{"png", 2e-5}, {"npy", 1e-12}, {"tiff", 1e-6}}) {
    if (format == "tiff" && !kHasGdal) continue;
    const auto map = shop.run(
        "apply",
        fmt::format(
            R"({{"mesh": {{"grid": {{"size": [6, 2], "vertices": [4, 5], "origin": [1, 7]}}}},
        "field": {{"offset": 9, "tilt": [0.1, -0.5]}}, "export": {{"heightmap": {{"format": "{}"}}}}}})",
            format))["heightmap"];
    CHECK(map["spacing"] == nlohmann::json{2, 0.5});
    CHECK(map["origin"] == nlohmann::json{1, 7});
    const Raster raster = read_raster(shop.path("o/heightmap." + format), {}, shop.notes);
    REQUIRE(raster.values.size() == 20);
    for (int i = 0; i < 20; ++i) {
      const int row = i / 4;
      const double height = raster.values[i] * number_at(map, "scale") + number_at(map, "offset");
      CHECK(std::abs(height - (9 + 0.1 * (i % 4 * 2 - 3) - 0.5 * (1 - 0.5 * row))) < tolerance);
    }
  }
}

}  // namespace bumpfit::test
