// What must hold for any mesh and any bumps, on seeded random ones.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/random.hpp"
#include "core/io/config/write_config.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/formats.hpp"
#include "core/objective/problem.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

constexpr std::uint64_t kSeeds = 12;

struct Motion {
  Point shift;
  double scale = 1;
  bool shuffles = false;
};

/// The field's height at each vertex of a random cloud, in the order and units before the motion.
std::vector<double> heights_after(std::uint64_t seed, const Motion& motion,
                                  bool through_result = false) {
  Sandbox box;
  Random random(seed);
  const auto place = [&] {
    return motion.shift + motion.scale * Point{random.uniform(0, 10), random.uniform(0, 10)};
  };
  std::vector<Point> points(50 + random.below(600));
  std::ranges::generate(points, place);
  nlohmann::json config = {
      {"mesh", {{"file", "m.obj"}, {"up", "z"}}},
      {"field",
       {{"profile", std::array{"gaussian", "wendland", "cone", "inverse_quadratic"}[seed % 4]},
        {"reduce", std::array{"sum", "max", "min"}[seed % 3]},
        {"tilt", {0.1, -0.2}}}}};
  for (int k = 0; k < 9; ++k) {
    const Point center = place();
    config["bumps"].push_back(
        {{"center", {center.x, center.y}},
         {"amplitude", motion.scale * random.uniform(-1, 1)},
         {"angle", random.uniform(0, 360)},
         {"radius", {motion.scale * random.uniform(1, 4), motion.scale * random.uniform(1, 4)}}});
  }
  std::vector<Index> order = all_indices(points.size());
  if (motion.shuffles) random.shuffle(order);
  std::string text;
  for (const Index i : order) text += fmt::format("v {} {} 0\n", points[i].x, points[i].y);
  box.write("m.obj", text);
  Design design = box.load(config.dump());
  if (through_result) {
    OutputFile out(box.path("result.json"));
    out.write(config_text(spec_with(design, design.start), box.path("")));
    out.publish();
    design = box.load(box.read("result.json"));
  }
  const std::vector<double> sorted = exact_values(design.problem, design.start).heights;
  std::vector<double> heights(points.size());
  for (std::size_t i = 0; i < sorted.size(); ++i)
    heights[order[design.domain.vertices[i]]] = sorted[i] / motion.scale;
  return heights;
}

double largest_gap(const std::vector<double>& a, const std::vector<double>& b) {
  REQUIRE(a.size() == b.size());
  double gap = 0;
  for (std::size_t i = 0; i < a.size(); ++i) gap = strict_max(gap, std::abs(a[i] - b[i]));
  return gap;
}

}  // namespace

TEST_CASE("heights do not change when the vertices are permuted, or all is moved or scaled") {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    const std::vector<double> plain = heights_after(seed, {});
    CHECK(std::ranges::max(plain) - std::ranges::min(plain) > 1);
    CHECK(largest_gap(plain, heights_after(seed, {{}, 1, true})) < 1e-11);
    CHECK(largest_gap(plain, heights_after(seed, {{500000, 5000000}})) < 1e-7);
    CHECK(largest_gap(plain, heights_after(seed, {{}, 1e-6})) < 1e-11);
    CHECK(plain == heights_after(seed, {}, true));
  }
}

TEST_CASE("what is written reads back") {
  Sandbox box;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const double scale = std::pow(10, random.uniform(-6, 6));
    const Grid grid{{scale, 2 * scale}, {-scale, scale}, 2 + random.below(9), 2 + random.below(9)};
    Mesh mesh = make_grid(grid, Axis::kZ);
    Raster raster{grid.columns, grid.rows, {}, false, Placement{grid.origin, grid.size}};
    for (Vec3& p : mesh.positions)
      raster.values.push_back(p[2] = static_cast<float>(scale * random.uniform(-1, 1)));

    for (const std::string name : {"m.obj", "m.ply", "m.stl"}) {
      OutputFile out(box.path(name));
      name == "m.obj"   ? write_obj(mesh, {}, Axis::kZ, out)
      : name == "m.ply" ? write_ply(mesh, out)
                        : write_stl(mesh, out);
      out.publish();
      const Mesh back = read_mesh(box.path(name), box.notes);
      REQUIRE(back.positions.size() == mesh.positions.size());
      REQUIRE(back.face_starts == mesh.face_starts);
      double gap = 0;
      for (std::size_t k = 0; k < mesh.corners.size(); ++k)
        gap = strict_max(gap,
                         length(back.positions[back.corners[k]] - mesh.positions[mesh.corners[k]]));
      CHECK(gap <= scale * (name == "m.stl" ? 1e-6 : 1e-14));
    }
    CHECK(read_raster(box.write("r.npy", encode_npy(raster)),
                      {{}, {}, {}, {}, TableLayout::kMatrix}, box.notes)
              .values == raster.values);
    if (!kHasGdal) continue;
    const Raster tiff = read_raster(box.write("r.tif", encode_tiff(raster)), {}, box.notes);
    CHECK(tiff.values == raster.values);
    CHECK(length(tiff.placement.value().origin - grid.origin) < 1e-13 * scale);
  }
}

}  // namespace bumpfit::test
