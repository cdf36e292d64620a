#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/random.hpp"
#include "core/geometry/edges.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/surface.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

constexpr const char* kSquare = "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\n";

Mesh parse(Sandbox& box, const std::string& text) { return read_obj(box.write("m.obj", text)); }

/// Runs `apply` on m.obj, and reads the export back.
Mesh applied(Sandbox& box, const std::string& mesh_options, const std::string& rest) {
  box.write("c.json", fmt::format(R"({{"mesh": {{"file": "m.obj"{}}}, {}}})", mesh_options, rest));
  const ProgramRun run = box.shell("bumpfit apply c.json -o out");
  REQUIRE_MESSAGE(run.status == 0, run.err);
  return read_obj(box.path("out/surface.obj"));
}

void copy_slab(Sandbox& box) {
  std::filesystem::copy_file(examples_folder() / "assets/slab.obj", box.path("m.obj"));
}

}  // namespace

TEST_CASE("an OBJ reads the same in the forms that programs write") {
  Sandbox box;
  for (const char* text :
       {"v 0 0 0\nv 1.5 0 0\nv 0 2 0\nf 1 2 3",
        "\xEF\xBB\xBFv 0 0 0\r\nv 1.5 0 0\r\nv 0 2 0\r\nf 1 2 3 # a face\r\n",
        "v 0 0 0 1\n\tv  +1,5 0. 0e0 1\nv 0 2 0 1\nf -3 \\\n -2 -1\n",
        "mtllib gone.mtl\nf 1// 2// 3//\nv 0 0 0 1 0 0\nv 1.5 0 0 nan nan nan\nv 0 2 0 1 1 1\n"}) {
    INFO(std::string(text));
    const Mesh mesh = parse(box, text);
    CHECK(mesh.positions == std::vector<Vec3>{{0, 0, 0}, {1.5, 0, 0}, {0, 2, 0}});
    CHECK(mesh.corners == std::vector<Index>{0, 1, 2});
  }
}

TEST_CASE("a malformed OBJ is refused by line") {
  Sandbox box;
  const auto refusal = [&](const std::string& line) {
    return error_of([&] { parse(box, kSquare + line + "\n"); });
  };
  CHECK_CONTAINS(refusal("f 1 2 5"), "m.obj:5: the face uses vertex 5, but the file has 4");
  CHECK_CONTAINS(refusal("f 1 2 0"), "m.obj:5: the face uses vertex 0");
  CHECK_CONTAINS(refusal("f 1 2 -5"), "m.obj:5: the face uses vertex -5");
  CHECK_CONTAINS(refusal("f 1 2 4294967299"), "m.obj:5: the face uses vertex 4294967299");
  CHECK_CONTAINS(refusal("f 1//1 2//1 3//1"), "m.obj:5: the face uses normal 1");
  CHECK_CONTAINS(refusal("f 1 2 3.5"), "m.obj:5: \"3.5\" is not a face corner");
  CHECK_CONTAINS(refusal("f 1 2"), "m.obj:5: a face needs 3 corners");
  CHECK_CONTAINS(refusal("v 1 2"), "m.obj:5: a vertex needs 3 numbers");
  CHECK_CONTAINS(refusal("v 1 2 nan"), "m.obj:5: \"nan\"");
  CHECK_CONTAINS(refusal("v 1 3.1+e2 0"), "m.obj:5: \"3.1+e2\"");
  CHECK_CONTAINS(refusal("v 1, 2, 3"), "m.obj:5: \"1,\"");
  CHECK_CONTAINS(refusal("V 1 2 3"), "m.obj:5: \"V\" is not an OBJ statement");
  CHECK_CONTAINS(error_of([&] { parse(box, "# nothing\n"); }), "m.obj: has no vertices");
}

TEST_CASE("a concave face is cut into triangles that cover it once") {
  Sandbox box;
  const Mesh comb = parse(box,
                          "v 0 0 0\nv 5 0 0\nv 5 3 0\nv 4 3 0\nv 4 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 "
                          "0\nf 4 5 6 7 8 1 2 3\n");
  double area = 0;
  for (const Triangle& t : triangles_of(comb, {true})) {
    const auto& p = comb.positions;
    area += length(cross(p[t[1]] - p[t[0]], p[t[2]] - p[t[0]])) / 2;
  }
  CHECK(area == 9);
}

TEST_CASE("the export changes heights and nothing else") {
  Sandbox box;
  box.write("m.obj",
            "# made by hand\nmtllib a b.mtl\no Plate\nv 500000.10 5000000.000 1 0.5 0.5 1 # red\n"
            "v 500002,1 5000000 1\nv 500000.1 5000002 1\nvt 0,5 1\ng top\nusemtl steel\ns 1\nf "
            "-3/1 -2/1 -1/1\n");
  applied(box, "", R"("field": {"offset": 0.25})");
  CHECK(box.read("out/surface.obj") ==
        "# made by hand\nmtllib a b.mtl\no Plate\nv 500000.10 5000000.000 1.25 0.5 0.5 1 # red\n"
        "v 500002.1 5000000 1.25\nv 500000.1 5000002 1.25\nvt 0.5 1\ng top\nusemtl steel\ns 1\nf "
        "-3/1 -2/1 -1/1\n");
  CHECK(applied(box, "", R"("field": {"offset": 0.25, "mode": "replace"})").positions[0][2] ==
        0.25);
}

TEST_CASE("a micron bump on a metre plate keeps its digits") {
  Sandbox box;
  box.write("m.obj", "v 0 0 1\nv 2 0 1\nv 0 2 1\n");
  const Mesh mesh =
      applied(box, "", R"("bumps": [{"center": [0, 0], "amplitude": 5e-6, "radius": 2}])");
  CHECK(std::abs(mesh.positions[1][2] - 1 - 5e-6 * std::exp(-0.5)) < 1e-14);
}

TEST_CASE("normals follow the new surface, on faces and on a cloud") {
  Sandbox box;
  for (const char* rest :
       {"vn 0 0 1\nf 1//1 2//1 3//1 4//1\n", "vn 0 0 1\nvn 0 0 1\nvn 0 0 1\nvn 0 0 1\n"}) {
    box.write("m.obj", std::string(kSquare) + rest);
    const Mesh mesh = applied(box, "", R"("field": {"tilt": [0.75, 0]})");
    REQUIRE(mesh.normals.size() == 4);
    for (const Vec3& normal : mesh.normals) CHECK(length(normal - Vec3{-0.6, 0, 0.8}) < 1e-6);
    CHECK(mesh.corner_normals == mesh.corners);
  }
}

TEST_CASE("the axis is found, and sets the plane's coordinates") {
  Sandbox box;
  const std::string bump = R"("bumps": [{"center": [2, 3], "amplitude": 1, "radius": 0.01}])";
  box.write("m.obj", "v 0 7 0\nv 2 7 0\nv 2 7 -3\nf 1 2 3\n");
  CHECK(applied(box, "", bump).positions[2] == Vec3{2, 8, -3});
  CHECK(box.read_json("out/result.json")["mesh"]["up"] == "y");
  box.write("m.obj", "v 7 0 0\nv 7 2 0\nv 7 2 3\n");
  CHECK(applied(box, "", bump).positions[2] == Vec3{8, 2, 3});
  box.write("m.obj", "v 0 0 0\nv 1 0 0\nv 0 1 50\nf 1 2 3\n");  // steep, but it does not fold
  CHECK(box.load(R"({"mesh": {"file": "m.obj"}})").domain.up == Axis::kZ);
  CHECK_CONTAINS(error_of([&] { box.load(R"({"mesh": {"file": "m.obj", "up": "x"}})"); }),
                 "no extent when seen along x");
}

TEST_CASE("only the selected vertices move") {
  Sandbox box;
  copy_slab(box);
  const auto heights = [&](const std::string& select) {
    const Mesh mesh = applied(box, select, R"("field": {"offset": 1})");
    return std::array{mesh.positions[0][2], mesh.positions[4][2]};
  };
  CHECK(heights("") == std::array{0.0, 6.0});
  CHECK(heights(R"(, "select": "all")") == std::array{1.0, 6.0});
  CHECK(heights(R"(, "select": {"group": "bottom"})") == std::array{1.0, 5.0});
  CHECK_CONTAINS(
      error_of([&] { box.load(R"({"mesh": {"file": "m.obj", "select": {"group": "botom"}}})"); }),
      "did you mean \"bottom\"?");
}

TEST_CASE("refining a slab's top keeps it closed, and meets the edge length") {
  Sandbox box;
  copy_slab(box);
  const Mesh mesh = applied(box, R"(, "refine": {"edge": 4})", R"("field": {"offset": 1})");
  CHECK(is_watertight(mesh));
  CHECK(mesh.positions[6] == Vec3{60, 40, 6});
  CHECK(mesh.groups.at("bottom").size() == 1);
  double area = 0;
  double longest = 0;
  for (const Index f : mesh.groups.at("top")) {
    area += area_normal(mesh, f)[2] / 2;
    for (const Index a : mesh.face(f)) {
      for (const Index b : mesh.face(f))
        longest = strict_max(longest, length(mesh.positions[a] - mesh.positions[b]));
    }
  }
  CHECK(std::abs(area - 2400) < 1e-9);
  CHECK(longest <= 4);
  CHECK(longest > 2);
}

TEST_CASE("refining interpolates texture coordinates and colours") {
  Sandbox box;
  box.write("m.obj",
            "v 0 0 0 0 0 0\nv 2 0 0 1 0 0\nv 0 2 0 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nvn 0 0 1\nl -1 "
            "-2\nf 1/1/1 2/2/1 3/3/1\n");
  const Mesh mesh = applied(box, R"(, "refine": {"edge": 0.9})", R"("bumps": [])");
  REQUIRE(mesh.face_count() > 8);
  for (std::size_t k = 0; k < mesh.corners.size(); ++k) {
    CHECK(length(2 * mesh.textures[mesh.corner_textures[k]] - mesh.positions[mesh.corners[k]]) <
          1e-12);
  }
  CHECK_CONTAINS(box.read("out/surface.obj"), "v 1 1 0 0.5 0.5 0\n");
  CHECK_CONTAINS(box.read("out/surface.obj"), "l 3 2\n");
}

TEST_CASE("unpaired edges are those that a plain count finds") {
  Random random(3);
  std::vector<Edge> edges;
  std::map<Edge, std::size_t> counts;
  for (int k = 0; k < 400; ++k) {
    const auto from = static_cast<Index>(random.below(40));
    const auto to = static_cast<Index>(random.below(40));
    edges.emplace_back(from, to);
    if (k % 20 != 0) edges.emplace_back(to, from);
  }
  for (const Edge& edge : edges) ++counts[edge];
  std::vector<Edge> wanted;
  for (const auto& [edge, count] : std::map(counts)) {
    if (count > counts[{edge.second, edge.first}]) wanted.push_back(edge);
  }
  std::vector<Edge> found;
  for (const auto& [edge, along, against] : unpaired_edges(40, [&](auto visit) {
         for (const auto& [from, to] : edges) visit(from, to);
       })) {
    found.push_back(edge);
    CHECK(along == counts[edge]);
  }
  CHECK(wanted.size() > 10);
  CHECK(found == wanted);
}

TEST_CASE("a footprint covers triangles of either winding, where they overlap too") {
  const std::vector<Point> points = {{0, 0}, {4, 0}, {0, 2}, {4, 2}};
  const Footprint footprint(points, std::array{Triangle{0, 1, 2}, Triangle{0, 3, 1}});
  for (int k = 0; k < 300; ++k) {
    const Point p{std::fmod(2.472 * k, 4), (k + 0.5) / 150};
    const double depth = std::max(2 - p.x / 2, p.x / 2) - p.y;
    if (std::abs(depth) > 0.005) CHECK(footprint.covers(p) == (depth > 0));
  }
}

TEST_CASE("a grid runs along x, then y, and faces up") {
  for (const Axis up : {Axis::kX, Axis::kY, Axis::kZ}) {
    const Mesh mesh = make_grid({{4, 3}, {10, 20}, 3, 2}, up);
    CHECK(plane_point(mesh.positions[1], up) == Point{12, 20});
    CHECK(plane_point(mesh.positions[5], up) == Point{14, 23});
    CHECK(upward_faces(mesh, up, false) == std::vector(4, true));
  }
}

}  // namespace bumpfit::test
