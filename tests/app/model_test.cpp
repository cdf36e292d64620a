// Models to print or carve: a target's size, its gaps, 3MF, and the heights as they are made.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/geometry/gap_filling.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/sampling.hpp"
#include "core/io/files/zip_archive.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

/// The map is 2000 x 1000 m, far from the origin, and its heights are in feet.
struct ModelShop : Workshop {
  static double feet(double column, double row) {
    return 900 + 20 * column + 150 * std::sin(column / 3) * std::cos(row / 2);
  }

  ModelShop() {
    std::string points = "x (m),y (m),z (ft)\n";
    for (int row = 0; row <= 10; ++row) {
      for (int column = 0; column <= 20; ++column)
        points += fmt::format("{},{},{}\n", 6e5 + 100 * column, 5e6 + 100 * row, feet(column, row));
    }
    write("map.csv", points);
    write_heights("matrix.csv", 21, 11, feet);
  }

  static std::string job(const std::string& loss, const std::string& rest = "") {
    return fmt::format(R"({{"units": "mm", "losses": [{{"type": "height", {}}}]{}}})", loss, rest);
  }

  nlohmann::json scores(const std::string& command) {
    const ProgramRun done = shell("bumpfit " + command + " --json");
    REQUIRE_MESSAGE(done.status == 0, done.err);
    return nlohmann::json::parse(done.out)["losses"][0];
  }
};

}  // namespace

TEST_CASE_FIXTURE(ModelShop,
                  "size scales a target and its heights alike, and puts it at the origin") {
  for (const auto& [loss, corner] :
       {std::pair{R"("target": "map.csv")", 0.0},
        {R"("target": "map.csv", "origin": [7, 7])", 7},
        {R"("target": "matrix.csv", "spacing": 100, "scale": 0.3048)", 0},
        {R"("target": "matrix.csv", "spacing": 1e5, "scale": 304.8, "origin": [7, 7])", 7}}) {
    const Design design = load(job(loss + std::string(R"(, "size": 40, "exaggerate": 3)")));
    CHECK(length(design.domain.box.low - Point{corner, corner}) < 1e-9);
    CHECK(length(design.domain.box.size() - Point{40, 20}) < 1e-9);
    const std::vector<Point> places = design.domain.places(design.base_mesh());
    REQUIRE(places.size() == 21 * 11);
    const HeightError error(
        design.problem.height_target()->errors(mapped(places, [&, c = corner](Point p) {
          return 3 * 0.3048 * 40 / 2000 * feet((p.x - c) / 2, (p.y - c) / 2);
        })));
    CHECK(error.rmse < 1e-6);
    CHECK(error.missing == 0);
  }
  CHECK_CONTAINS(refusal(job(R"("target": "map.csv")",
                             R"(, "mesh": {"grid": {"size": [200, 100], "vertices": [9, 5]}})")),
                 R"("size": 200)");
  CHECK_CONTAINS(refusal(job(R"("target": "matrix.csv", "size": 4, "stretch": ["target"])")),
                 "remove one");
}

TEST_CASE("a hole is closed level with its rim, and beyond an outline lies the floor") {
  Raster map{201, 201, {}, false, Placement{{}, {1, 1}}};
  const std::vector<Point> places = places_of(map);
  const auto out = [](Point p) { return length(p - Point{100, 100}); };
  const auto ramp = [](Point p) { return 50 + 0.1 * p.x; };
  map.values = mapped(places, [&](Point p) { return out(p) > 20 && out(p) < 70 ? ramp(p) : NAN; });
  const Range range = range_of(map.values);
  const Raster filled = with_gaps_filled(map);
  std::size_t faults = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double height = filled.values[i];
    const double distance = out(places[i]);
    const bool is_right = !std::isnan(map.values[i]) ? height == map.values[i]
                          : distance <= 20           ? std::abs(height - ramp(places[i])) < 0.05
                          : distance < 71            ? std::abs(height - ramp(places[i])) < 0.5
                          : distance > 77            ? height == range.low
                                                     : height >= range.low && height <= range.high;
    faults += is_right ? 0 : 1;
  }
  CHECK(faults == 0);
}

TEST_CASE_FIXTURE(ModelShop,
                  "init height makes a watertight model of the size that was asked for") {
  REQUIRE(shell("bumpfit init height map.csv --size 40 --exaggerate 2 --base 5 > c.json").status ==
          0);
  CHECK(scores("optimize c.json --draft -o o")["rmse"].get<double>() < 0.02);
  const Mesh solid = read_mesh(path("o/solid.3mf"), notes);
  CHECK(solid.units.plane == 1e-3);
  CHECK(is_watertight(solid));
  const std::array<Range, 3> bounds = bounds_of(solid.positions);
  CHECK(bounds[0].low == 0);
  CHECK(bounds[0].high == 40);
  CHECK(bounds[1].high == 20);
  const Range heights = range_of(row_by_row(21, 11, feet));
  CHECK(std::abs(bounds[2].size() - 5 - 2 * 0.3048 * 40 / 2000 * heights.size()) < 0.05);
  CHECK_CONTAINS(read("o/part.md"), "40 × 20 mm");
  CHECK(scores("verify o/result.json o/solid.3mf")["rmse"].get<double>() < 0.02);

  CHECK_CONTAINS(shell("bumpfit init height matrix.csv --size 40 --base 1").err,
                 "40 x 20 mm, and 5 mm tall");
  CHECK_CONTAINS(shell("bumpfit init height map.csv --base 1").err, "--size 200");
}

TEST_CASE_FIXTURE(ModelShop, "a 3MF holds its solid in any unit and far from the origin") {
  const auto config = [](const char* units) {
    return fmt::format(
        R"({{"units": "{}", "bumps": [{{"center": [600001, 5000001], "amplitude": 1, "radius": 1}}],
        "mesh": {{"grid": {{"size": [2, 2], "vertices": [70, 70], "origin": [600000.3, 5000000.3]}}}},
        "export": {{"solid": {{"thickness": 1, "formats": ["3mf", "obj"]}}}}}})",
        units);
  };
  for (const auto& [units, name, factor] :
       {std::tuple{"", "millimeter", 1.0}, {"in", "inch", 1}, {"nm", "micron", 1e-3}}) {
    run("apply", config(units));
    CHECK_CONTAINS(
        ZipArchive(path("o/solid.3mf")).read("3D/3dmodel.model", UINT32_MAX, 1).substr(0, 99),
        fmt::format(R"(unit="{}")", name));
    const Mesh packed = read_mesh(path("o/solid.3mf"), notes);
    const Mesh exact = read_mesh(path("o/solid.obj"), notes);
    CHECK(packed.corners == exact.corners);
    CHECK(std::ranges::equal(
        packed.positions, exact.positions,
        [f = factor](const Vec3& a, const Vec3& b) { return length(1 / f * a - b) < 1e-6; }));
  }
  CHECK_CONTAINS(refusal(config("<px>")), R"("3mf" states its unit)");
}

TEST_CASE_FIXTURE(ModelShop, "verify gives the heights that a ball or a printer would leave") {
  // A ball of radius r stays r (sqrt(2) - 1) above the bottom of a right-angled groove.
  write_heights("groove.csv", 81, 21, [](double x, double) { return std::abs(x - 40); });
  write_sheet("groove.obj", 81, 21, [](double u, double v) {
    return Vec3{80 * u, 20 * v, std::abs(80 * u - 40)};
  });
  write("c.json", job(R"("target": "groove.csv")"));
  const nlohmann::json cut = scores("verify c.json groove.obj --cutter 10 -o o");
  CHECK(cut["rmse"].get<double>() < 1e-4);
  CHECK(std::abs(cut["made"]["max_error"].get<double>() - 10 * (std::sqrt(2) - 1)) < 0.05);
  CHECK(read("o/made.png").starts_with("\x89PNG"));
  // Whole heights lie 0, 1 and 1 from the layers in turn.
  const nlohmann::json printed = scores("verify c.json groove.obj --layers 3 -o o")["made"];
  CHECK(std::abs(printed["max_error"].get<double>() - 1) < 1e-4);
  CHECK(std::abs(printed["rmse"].get<double>() - std::sqrt(54.0 / 81)) < 1e-4);
}

}  // namespace bumpfit::test
