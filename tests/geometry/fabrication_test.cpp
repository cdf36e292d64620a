// The part as a workshop gets it: its spline, its sheet, and what making does to it.
#include "core/geometry/fabrication.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/groups.hpp"
#include "core/geometry/spline.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

Surface plate_with(const std::function<double(Point)>& height) {
  Surface top = surface_of(make_grid({{10, 10}, {}, 101, 101}, Axis::kZ), Axis::kZ);
  for (std::size_t i = 0; i < top.points.size(); ++i) top.heights[i] = height(top.points[i]);
  return top;
}

/// Returns the least and the most by which the middle of a surface lies above a function.
Range excess_over(const Surface& made, const std::function<double(Point)>& height) {
  Range range{kInfinity, -kInfinity};
  for (std::size_t i = 0; i < made.points.size(); ++i) {
    if (length(made.points[i] - Point{5, 5}) > 3) continue;
    const double excess = made.heights[i] - height(made.points[i]);
    range = {strict_min(range.low, excess), strict_max(range.high, excess)};
  }
  return range;
}

}  // namespace

TEST_CASE("a spline through a cubic's values is that cubic, for any number of cells") {
  const auto cubic = [](Point p) { return p.x * p.x * p.x * (p.y - 1) + p.y * p.y * p.y - p.x; };
  for (const std::size_t cells : {1, 2, 7}) {
    SplineSurface spline{{{-1, 2}, cells}, {{0, 1.5}, cells + 1}};
    spline.interpolate(mapped(spline.sites(), cubic));
    for (const Point p : {Point{-1, 0}, {0.3, 0.7}, {1.9, 0.1}, {2, 1.5}})
      CHECK(std::abs(spline.height(p) - cubic(p)) < 1e-12);
  }
}

TEST_CASE(
    "a ball leaves scallops of the height that its stepover implies, and a fillet in a groove") {
  const auto ramp = [](Point p) { return 0.13 * p.x; };
  const Range scallops =
      excess_over(as_made(plate_with(ramp), {.cutter = 2, .stepover = 0.4}), ramp);
  CHECK(std::abs(scallops.low) < 1e-5);
  CHECK(std::abs(scallops.high / (0.4 * 0.4 / (8 * 2)) - 1) < 0.02);

  const auto groove = [](Point p) { return 0.3 * std::abs(p.x - 5); };
  const Range fillet =
      excess_over(as_made(plate_with(groove), {.cutter = 2, .stepover = 0.05}), groove);
  CHECK(std::abs(fillet.high / (2 * (std::hypot(1, 0.3) - 1)) - 1) < 0.03);
}

TEST_CASE("a polish damps a ripple as its Gaussian should, and layers leave only level facets") {
  const auto ramp = [](Point p) { return 0.1 * p.y; };
  const Surface top = plate_with([&](Point p) { return ramp(p) + 0.01 * std::cos(kPi * p.x); });
  const double damping = std::exp(-std::pow(kPi * 0.8 / 2.3548, 2) / 2);
  CHECK(std::abs(excess_over(as_made(top, {.polish = 0.8}), ramp).high / (0.01 * damping) - 1) <
        0.01);
  CHECK(as_made(top, {.layer = 0.01}).steepest_slope() == 0);
}

TEST_CASE("init works out a coaster that fits its stock, and survives a cut but not a print") {
  Workshop shop;
  shop.write_picture("f.png", 32, 32,
                     [](double x, double y) { return 0.4 + 0.6 * letter_f(x, y); });
  const ProgramRun made = shop.shell(
      "bumpfit init caustic f.png --size 12 --shape disc --distance 60 --stock 3 --cutter 1 "
      "--light 200 --light-width 1.5 > c.json && "
      "bumpfit optimize c.json --draft --steps 150 -o o --json");
  REQUIRE_MESSAGE(made.status == 0, made.err);
  const nlohmann::json report = nlohmann::json::parse(made.out);
  CHECK(report["warnings"].empty());
  CHECK(number_at(report, "solid/height") <= 3);
  CHECK(number_at(report, "solid/step/slope_gap") < 1e-8);
  CHECK(!report["losses"][0].contains("bypass"));
  for (const char* part : {"acrylic", "Round, 12 × 12 mm", "radius 1 mm",
                           "flat face looks at the light", "200 mm from", "62.1 mm from"})
    CHECK_CONTAINS(shop.read("o/part.md"), part);

  const auto error_after = [&](const std::string& making) {
    const ProgramRun run =
        shop.shell("bumpfit verify o/result.json o/solid.stl --json -o v " + making);
    REQUIRE_MESSAGE(run.status == 0, run.err);
    return number_at(nlohmann::json::parse(run.out), "losses/0/made/wall_error");
  };
  const double designed = number_at(report, "losses/0/wall_error");
  CHECK(error_after("--cutter 1 --stepover 0.05 --polish 0.1") < 1.3 * designed);
  CHECK(error_after("--layers 0.01") > 2 * designed);
  CHECK(shop.read("v/made.png").starts_with("\x89PNG"));
  CHECK(shop.shell("bumpfit verify c.json o/solid.stl --stepover 1").status == 2);
  CHECK_CONTAINS(shop.shell("bumpfit init caustic f.png --light 100 --light-width 40").err,
                 "past recognition");
}

TEST_CASE("light around the part and a source that is too wide are both reported") {
  Workshop shop;
  shop.write_picture("f.png", 8, 8, letter_f);
  const nlohmann::json report =
      shop.run("apply", R"({"mesh": {"grid": {"size": 10, "vertices": [33, 33], "outline": "disc"}},
      "losses": [{"type": "caustic", "target": "f.png", "resolution": 8, "distance": 200, "light": {"angle": 0.53}}]})");
  CHECK(std::abs(number_at(report, "losses/0/bypass") - (4 / kPi - 1)) < 0.01);
  CHECK_CONTAINS(report["warnings"].dump(), "bring the screen within 54");
}

TEST_CASE("STEP is refused before the run, with the reason, and formats chooses the files") {
  Workshop shop;
  const auto config = [](const std::string& keys,
                         const char* mesh = R"({"grid": {"size": 9, "vertices": [9, 9]}})") {
    return fmt::format(
        R"({{"mesh": {}, "bumps": [{{"center": [4, 4], "amplitude": 1, "radius": 3}}], {}
        "export": {{"solid": {{"thickness": 1, "formats": ["step"]}}}}}})",
        mesh, keys);
  };
  for (const char* profile : {R"("cone")", R"("paraboloid")", R"("spherical_cap")",
                              R"x({"expression": "exp(-rho)", "reach": 14})x"})
    CHECK_CONTAINS(shop.refusal(config(fmt::format(R"("field": {{"profile": {}}},)", profile))),
                   "has a crease");
  CHECK_CONTAINS(shop.refusal(config(R"("field": {"reduce": "max"},)")), "leave creases");
  CHECK_CONTAINS(shop.refusal(config(R"("units": "cubits",)")), "must be one of");
  shop.write_sheet("holed.obj", 9, 9, [](double u, double v) {
    return u == 0.5 && v == 0.5 ? std::nullopt : std::optional(Vec3{9 * u, 9 * v, 0});
  });
  CHECK_CONTAINS(shop.refusal(config("", R"({"file": "holed.obj"})")), "no holes");
  shop.write_sheet("bent.obj", 9, 9, [](double u, double v) { return Vec3{9 * u, 9 * v, u * v}; });
  CHECK_CONTAINS(shop.refusal(config("", R"({"file": "bent.obj"})")), "not level");

  for (const char* profile :
       first_if_sanitized<const char*>({"gaussian", "inverse_quadratic", "wendland", "cosine"})) {
    const nlohmann::json report =
        shop.run("apply", config(fmt::format(R"("field": {{"profile": "{}"}},)", profile)));
    CHECK(number_at(report, "solid/step/slope_gap") < 1e-2);
    CHECK(report["solid"]["watertight"] == true);
  }
  CHECK(shop.read("o/solid.step").ends_with("END-ISO-10303-21;\n"));
  CHECK(!std::filesystem::exists(shop.path("o/solid.stl")));
  CHECK(shop.read_json("o/result.json")["export"]["solid"]["formats"] == nlohmann::json{"step"});
}

}  // namespace bumpfit::test
