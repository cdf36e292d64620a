// What a wall shows, which has no pixels.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/field/exact_heights.hpp"
#include "core/io/raster/raster_file.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

/// A smooth portrait of sorts: a bright disc and a dark band on a ramp.
double tones(double right, double down) {
  return 0.5 + 0.2 * right +
         0.3 * std::exp(-40 * (std::pow(right - 0.35, 2) + std::pow(down - 0.4, 2))) -
         0.3 * std::exp(-60 * std::pow(right + down - 1.3, 2));
}

std::string lens_config(int vertices, const std::string& surface, const std::string& optics = "") {
  return fmt::format(R"({{"mesh": {{"grid": {{"size": 100, "vertices": [{0}, {0}]}}}}, {1},
      "optimizer": {{"steps": 120}},
      "losses": [{{"type": "caustic", "target": "p.png", "resolution": 32, "distance": 350{2}}}]}})",
                     vertices, surface, optics);
}

constexpr const char* kDetailOnly = R"("field": {"detail": {"cells": 32}})";

/// Returns the relative error in square bins of `side` fine pixels, which start at `first`.
double error_in_bins(const Raster& light, const Raster& picture, std::size_t side,
                     std::size_t first) {
  const std::size_t count = (light.columns - first) / side;
  std::vector<Point> bins(count * count);
  double total = 0;
  for (std::size_t i = 0; i < light.values.size(); ++i) {
    total += picture.values[i];
    const std::size_t x = (i % light.columns - first) / side;
    const std::size_t y = (i / light.columns - first) / side;
    if (x < count && y < count)
      bins[y * count + x] = bins[y * count + x] + Point{light.values[i], picture.values[i]};
  }
  Point norms;
  for (const Point bin : bins)
    norms = {std::hypot(norms.x, bin.x - bin.y / total), std::hypot(norms.y, bin.y / total)};
  return norms.x / norms.y;
}

}  // namespace

TEST_CASE("a flat plate has the wall scores that its even light implies" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  const std::string flat = lens_config(9, R"("bumps": [])");
  shop.write_picture("p.png", 4, 4, [](double, double) { return 0.7; });
  CHECK(number_at(shop.run("apply", flat), "losses/0/wall_error") < 0.02);
  shop.write_picture("p.png", 4, 4, [](double right, double) { return right < 0.5 ? 1 : 0; });
  const nlohmann::json half = shop.run("apply", flat);
  CHECK(std::abs(number_at(half, "losses/0/wall_error") - std::sqrt(0.5)) < 0.003);
  // The blur carries the white six bins into the black, and a little light off the edges.
  CHECK(std::abs(number_at(half, "losses/0/wall_leak") - 0.492) < 0.002);
}

TEST_CASE("a lens's error is steady when the bins move or change, and on a mesh twice as fine" *
          doctest::skip(kIsSanitized)) {
  for (const char* surface : {kDetailOnly, R"("grow": {"count": 60, "shape": "elliptical"})"}) {
    INFO(std::string(surface));
    Workshop shop;
    shop.write_picture("p.png", 128, 128, tones);
    const double designed =
        number_at(shop.run("optimize", lens_config(129, surface)), "losses/0/wall_error");
    const Raster light = shop.check_export().losses[0].fine_image;
    const Raster picture = light_of(read_picture(shop.path("p.png")), light.columns, false);
    const double trained = error_in_bins(light, picture, 32, 0);
    CHECK(trained < 0.03);
    for (const auto& [side, first] : {std::pair{32, 16}, {32, 5}, {31, 0}, {33, 0}})
      CHECK(error_in_bins(light, picture, side, first) < 1.25 * trained);

    REQUIRE(
        shop.shell("bumpfit apply o/result.json --set mesh.grid.vertices=[257,257] -o o").status ==
        0);
    CHECK(number_at(shop.read_json("o/report.json"), "losses/0/wall_error") < designed);
    CHECK(error_in_bins(shop.check_export().losses[0].fine_image, picture, 32, 0) < 1.25 * trained);
  }
}

TEST_CASE("a lens under a tight limit stays at its distance from the wall") {
  Workshop shop;
  shop.write_picture("p.png", 64, 64, letter_f);
  const Design design =
      shop.load(lens_config(65, kDetailOnly, R"(}, {"type": "slope", "max": 3)"), Purpose::kFit);
  const std::vector<double> heights =
      exact_heights(design.problem.shape, solve(design, {}, shop.notes).field,
                    design.problem.scales.origin, design.problem.points);
  CHECK(std::abs(std::accumulate(heights.begin(), heights.end(), 0.0) / 65 / 65) < 0.01);
  CHECK(range_of(heights).high > 0.3);
}

TEST_CASE("an oblique beam fills the picture, although the top's height moves the lit edge" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.write_picture("p.png", 64, 64, [](double right, double) { return 0.4 + 0.5 * right; });
  const auto error = [&](const std::string& optics) {
    return number_at(shop.run("optimize", lens_config(129, kDetailOnly, optics)),
                     "losses/0/wall_error");
  };
  const double oblique =
      error(R"(, "thickness": 20, "light": {"direction": [0.5, 0, 0.866]}, "center": [250, 50])");
  CHECK(oblique < 1.25 * error(""));
}

TEST_CASE("no detail is designed finer than diffraction and the source allow") {
  Workshop shop;
  shop.write_picture("p.png", 32, 32, [](double, double) { return 1; });
  const auto finest = [&](const std::string& units, const std::string& optics) {
    return shop.load(lens_config(65, kDetailOnly + units, optics), Purpose::kFit)
        .plan.finest_detail;
  };
  CHECK(finest(R"(, "units": "mm")", "") == 0);
  CHECK_CONTAINS(shop.notes.remarks.at(0), "diffraction blurs every point to about 0.44 mm");
  CHECK(finest(R"(, "units": "um")", "") == 1);
  CHECK_CONTAINS(shop.notes.remarks.back(), "only 16 of the detail's 32 cells");
  CHECK(finest("", R"(, "light": {"angle": 8})") == 2);
}

TEST_CASE("init relief shows a contrast of 3 to 1, and a draft has a folder of its own" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.write_picture("p.png", 32, 24, letter_f);
  REQUIRE(
      shop.shell("bumpfit init relief p.png >r.json && bumpfit optimize r.json --draft --steps 100")
          .status == 0);
  const nlohmann::json report = shop.read_json("out/r-draft/report.json");
  CHECK(report["vertices"] == 257 * 193);
  CHECK(number_at(report, "losses/0/contrast") > 3);
  CHECK(number_at(report, "losses/0/contrast") < 0.85 / 0.2);
}

}  // namespace bumpfit::test
