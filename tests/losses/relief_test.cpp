#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/io/mesh/mesh_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

double encode_srgb(double light) {
  return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

double waves(double x, double y) {
  return std::sin(x / 4) * std::cos(y / 5) + 0.5 * std::sin((x + y) / 7);
}

double shade_of_waves(double x, double y, double azimuth) {
  const Vec3 normal{waves(x - 1e-4, y) - waves(x + 1e-4, y),
                    waves(x, y - 1e-4) - waves(x, y + 1e-4), 2e-4};
  const Vec3 light{std::sin(azimuth * kRadiansPerDegree), std::cos(azimuth * kRadiansPerDegree), 1};
  return dot(normal, light) / length(normal) / length(light);
}

}  // namespace

TEST_CASE("three shaded views recover a smooth surface" * doctest::skip(kIsSanitized)) {
  Workshop shop;
  nlohmann::json config =
      nlohmann::json::parse(R"({"mesh": {"grid": {"size": [40, 40], "vertices": [49, 49]}},
      "grow": {"count": 40, "shape": "elliptical"}})");
  for (const int azimuth : {0, 120, 240}) {
    const std::string name = fmt::format("{}.png", azimuth);
    shop.write_picture(name, 48, 48, [&](double right, double down) {
      return encode_srgb(shade_of_waves(40 * right, 40 - 40 * down, azimuth));
    });
    config["losses"].push_back({{"type", "relief"},
                                {"target", name},
                                {"azimuth", azimuth},
                                {"range", {0, 1}},
                                {"resolution", 48}});
  }
  CHECK(number_at(shop.run("optimize", config.dump()), "losses/2/rmse") < 0.005);
  const std::vector<Vec3> points = read_obj(shop.path("o/surface.obj")).positions;
  const auto count = static_cast<double>(points.size());
  double mean = 0;
  double square = 0;
  Range range{kInfinity, -kInfinity};
  for (const Vec3& p : points) {
    const double truth = waves(p[0], p[1]);
    mean += (p[2] - truth) / count;
    square += std::pow(p[2] - truth, 2) / count;
    range = {std::min(range.low, truth), std::max(range.high, truth)};
  }
  const double share = std::sqrt(square - mean * mean) / (range.high - range.low);
  CAPTURE(share);
  CHECK(share < 0.02);
}

TEST_CASE("a relief's bright parts lean towards the light, and other losses mix in") {
  Workshop shop;
  shop.write_picture("f.png", 16, 16, letter_f);
  shop.write("level.csv", "3,3\n3,3\n");
  const auto report =
      shop.run("optimize", R"({"mesh": {"grid": {"size": [16, 16], "vertices": [33, 33]}},
      "grow": {"count": 40, "shape": "elliptical"}, "optimizer": {"steps": 200},
      "losses": [{"type": "relief", "target": "f.png", "resolution": 16, "azimuth": 270},
                 {"type": "height", "target": "level.csv", "weight": 1e-4},
                 {"type": "smoothness", "weight": 1e-3}]})");
  CHECK(number_at(report, "losses/0/rmse") < 0.2);
  CHECK(number_at(report, "losses/1/rmse") < 1);
  const std::vector<Vec3> points = read_obj(shop.path("o/surface.obj")).positions;
  const auto rise_eastward = [&](int x, int y) {
    return points[66 * y + 2 * x + 1][2] - points[66 * y + 2 * x - 1][2];
  };
  CHECK(rise_eastward(3, 6) > 0.2);  // the letter's stem
  CHECK(rise_eastward(13, 6) < 0);
  CHECK(rise_eastward(8, 13) > 0.2);  // its upper arm
  CHECK(rise_eastward(8, 3) < 0);
}

TEST_CASE("a step casts a shadow as long as it is high") {
  Workshop shop;
  shop.write_picture("grey.png", 2, 2, [](double, double) { return 0.5; });
  shop.write_sheet("step.obj", 101, 101, [](double u, double v) {
    return Vec3{10 * u, 10 * v, u < 0.305 ? 2.0 : 0};
  });
  const auto shadowed = [&](int azimuth) {
    return shop
        .run("apply", fmt::format(R"({{"mesh": {{"file": "step.obj", "up": "z"}}, "losses":
        [{{"type": "relief", "target": "grey.png", "resolution": 10, "azimuth": {}}}]}})",
                                  azimuth))["losses"][0]["shadowed"]
        .get<double>();
  };
  CHECK(std::abs(shadowed(270) - 0.19) < 0.005);
  CHECK(shadowed(90) == 0);
}

TEST_CASE_FIXTURE(Workshop, "a relief that a cylinder's seam would cut is refused") {
  write_picture("p.png", 8, 8, letter_f);
  write_sheet("tube.obj", 33, 9, [](double u, double v) {
    const double turn = u < 1 ? 2 * kPi * u : 0;
    return Vec3{10 * std::cos(turn), 10 * std::sin(turn), 20 * v};
  });
  const std::string config =
      R"({"mesh": {"file": "tube.obj", "wrap": "cylinder", "up": "z"}, "field": {"detail": {"cells": 8}},
      "losses": [{"type": "relief", "target": "p.png", "resolution": 8, "size": 12, "center": [30, 10]}]})";
  CHECK_CONTAINS(error_of([&] { load(config, Purpose::kFit); }), "crosses the cylinder's seam");
  load(config);
  CHECK_CONTAINS(notes.failures.at(0), "crosses the cylinder's seam");
}

}  // namespace bumpfit::test
