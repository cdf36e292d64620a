#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/random.hpp"
#include "core/io/raster/formats.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

using Json = nlohmann::json;

bool is_near(const Json& value, double truth, double share) {
  return std::abs(value.get<double>() / truth - 1) < share;
}

}  // namespace

TEST_CASE("limits that are tighter than the free design hold, under a picture or a height" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.write_picture("f.png", 16, 16, letter_f);
  shop.write_heights("hills.csv", 21, 21,
                     [](double x, double y) { return 3 * std::sin(x / 3) * std::cos(y / 4); });
  for (const char* goal :
       {R"({"type": "caustic", "target": "f.png", "distance": 60, "resolution": 16})",
        R"({"type": "height", "target": "hills.csv"})"}) {
    Json config =
        Json::parse(fmt::format(R"({{"mesh": {{"grid": {{"size": [20, 20], "vertices": [41, 41]}}}},
        "grow": {{"count": 40, "shape": "elliptical"}}, "optimizer": {{"steps": 400}}, "losses": [{},
        {{"type": "slope", "max": 80}}, {{"type": "depth", "max": 99}}, {{"type": "tool_radius", "min": 0.01}}]}})",
                                goal));
    const Json free = shop.run("optimize", config.dump())["losses"];
    config["losses"][1]["max"] = 0.7 * number_at(free, "1/measured");
    config["losses"][2]["max"] = 0.7 * number_at(free, "2/measured");
    config["losses"][3]["min"] = 2 * number_at(free, "3/measured");
    const Json held = shop.run("optimize", config.dump())["losses"];
    INFO(held.dump());
    CHECK(number_at(held, "0/final") < 0.5 * number_at(held, "0/initial"));
    for (int k = 1; k <= 3; ++k) {
      const double ratio = held[k]["measured"].get<double>() / held[k]["limit"].get<double>();
      CHECK((k < 3 ? ratio : 1 / ratio) < 1.02);
      CHECK(held[k]["met"] == true);
    }
  }
}

TEST_CASE("a polish that starts against a stiff limit shortens its steps until they gain" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.write_heights("t.csv", 21, 21,
                     [](double x, double y) { return 3 * std::sin(x / 3) * std::cos(y / 4); });
  // About one run in four takes a first step that is over a thousand times too long.
  for (int seed = 0; seed < 8; ++seed) {
    const Json held = shop.run(
        "optimize", fmt::format(R"({{"mesh": {{"grid": {{"size": 20, "vertices": [41, 41]}}}},
        "grow": {{"count": 40, "shape": "elliptical"}}, "optimizer": {{"steps": 800, "seed": {}}},
        "losses": [{{"type": "height", "target": "t.csv"}}, {{"type": "slope", "max": 31.29}},
        {{"type": "depth", "max": 4.1637}}, {{"type": "tool_radius", "min": 6.011}}]}})",
                                seed));
    CHECK(number_at(held, "losses/2/final") < 0.01);
    CHECK(held["losses"][2]["met"] == true);
  }
}

TEST_CASE("a depth limit holds against a fine picture that would need twice the depth" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.write_picture("f.png", 64, 64, letter_f);
  Json config = Json::parse(R"({"mesh": {"grid": {"size": [20, 20], "vertices": [129, 129]}},
      "field": {"detail": {"cells": 64}}, "optimizer": {"steps": 300},
      "losses": [{"type": "caustic", "target": "f.png", "distance": 60}, {"type": "depth", "max": 99}]})");
  config["losses"][1]["max"] =
      0.5 * number_at(shop.run("optimize", config.dump()), "losses/1/measured");
  const Json held = shop.run("optimize", config.dump())["losses"];
  CHECK(number_at(held, "1/measured") < 1.02 * number_at(held, "1/limit"));
  CHECK(number_at(held, "0/final") < 0.5 * number_at(held, "0/initial"));
}

TEST_CASE("the spacing limit finds every pair that a search of all pairs does") {
  Workshop shop;
  Random random(3);
  std::vector<Point> centers(500);
  nlohmann::json config = {{"mesh", {{"grid", {{"size", 9}, {"vertices", {3, 3}}}}}},
                           {"losses", {{{"type", "spacing"}, {"min", 1}}}}};
  for (Point& center : centers) {
    center = {random.uniform(-15, 15), random.uniform(-15, 15)};
    config["bumps"].push_back({center.x, center.y});
  }
  double sum = 0;
  for (std::size_t i = 0; i < centers.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k)
      sum += 30 * std::pow(std::max(1 - length(centers[i] - centers[k]) / 1.01, 0.0), 2);
  }
  CHECK(sum > 100);
  CHECK(std::abs(number_at(shop.run_failing("apply", config.dump()), "losses/0/final") - sum) <
        1e-8);
}

TEST_CASE("a dimple that the cutter cannot reach is measured and marked, and fails the run" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  // Its sphere has a radius of 1.
  const Json report =
      shop.run_failing("apply", R"({"mesh": {"grid": {"size": [2, 2], "vertices": [201, 201]}},
      "field": {"profile": "spherical_cap"}, "bumps": [{"center": [1, 1], "radius": 0.6, "amplitude": -0.2}],
      "losses": [{"type": "tool_radius", "min": 3}, {"type": "slope", "max": 30}, {"type": "depth", "max": 0.25}]})");
  const Json& losses = report["losses"];
  CHECK(losses[0]["met"] == false);
  CHECK(is_near(losses[0]["broken_area"], kPi * 0.36, 0.06));
  CHECK(is_near(losses[1]["measured"], std::asin(0.6) / kRadiansPerDegree, 0.2));
  CHECK(is_near(losses[1]["broken_area"], kPi * (0.36 - 0.26), 0.1));
  CHECK(is_near(losses[2]["measured"], 0.2, 1e-9));
  CHECK(losses[2]["met"] == true);
  CHECK(losses[2]["final"] == 0);
  CHECK_CONTAINS(report["failures"].dump(), "losses.0: the tool_radius limit of 3 is NOT met");
  CHECK(shop.shell("bumpfit verify c.json o/surface.obj").status == 1);
  const std::vector<std::uint16_t> colours = decode_png(shop.read("o/preview.png"), "").samples;
  int marked = 0;
  for (std::size_t i = 0; i < colours.size(); i += 3)
    marked += colours[i] == 230 && colours[i + 1] == 0 ? 1 : 0;
  CHECK(marked > 40000);

  const Json bowl = shop.run(
      "apply", R"({"mesh": {"grid": {"size": [2, 2], "vertices": [41, 41], "outline": "disc"}},
      "field": {"profile": "spherical_cap"}, "bumps": [{"center": [1, 1], "radius": 3, "amplitude": -1}],
      "losses": [{"type": "tool_radius", "min": 3}]})");
  // A slightly larger ball rests on the rim, and still comes within the tolerance of the bottom.
  CHECK(is_near(bowl["losses"][0]["measured"], 1 / (1.0 / 5 - 2 * 3 / 2000.0), 0.01));
}

TEST_CASE("a ball fits its own imprint, for the check and for the optimizer's term" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  const auto imprint = [&](double ball, const char* outline) {
    // Its sphere has a radius of 20.
    return (shop.*(ball < 20 ? &Workshop::run : &Workshop::run_failing))(
        "apply",
        fmt::format(
            R"({{"mesh": {{"grid": {{"size": 40, "vertices": [121, 121], "outline": "{}"}}}},
        "field": {{"profile": "spherical_cap", "reduce": "min"}}, "bumps": [{{"center": [20.1, 19.7], "radius": 12, "amplitude": -4}}],
        "losses": [{{"type": "tool_radius", "min": {}}}]}})",
            outline, ball))["losses"][0];
  };
  for (const char* outline : {"rectangle", "disc"}) {
    const Json fits = imprint(19, outline);
    INFO(std::string(outline), fits.dump());
    CHECK(fits["met"] == true);
    CHECK(is_near(fits["measured"], 20, 0.01));
    // A disc's cells are uneven, which makes the term err by a few percent of the radius.
    CHECK(number_at(std::string(outline) == "disc" ? imprint(18, outline) : fits, "final") == 0);
    const Json rests = imprint(25, outline);
    CHECK(rests["met"] == false);
    CHECK(number_at(rests, "final") > 1);
    CHECK(is_near(rests["uncut_depth"], 4 - (25 - std::sqrt(25.0 * 25 - 12 * 12)), 0.03));
  }
}

TEST_CASE("the creases between lenslets are held to what the ball can reach" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.write_heights("t.csv", 61, 61, [](double x, double y) {
    const Point p{std::abs(x - 30) - 15, std::abs(y - 30) - 15};
    return 3 - dot(p, p) / 200;
  });
  Json config = Json::parse(
      R"({"field": {"profile": "spherical_cap", "reduce": "max", "radius": 24, "amplitude": 3, "offset": 0},
      "bumps": [[15, 15], [45, 15], [15, 45], [45, 45]], "optimizer": {"steps": 400},
      "losses": [{"type": "height", "target": "t.csv"}, {"type": "tool_radius", "min": 6, "weight": 0}]})");
  CHECK(shop.run_failing("optimize", config.dump())["losses"][1]["met"] == false);
  config["losses"][1]["weight"] = 1;
  const Json held = shop.run("optimize", config.dump())["losses"];
  CHECK(held[1]["met"] == true);
  CHECK(number_at(held, "1/measured") < 12);
}

TEST_CASE("the part's height is printed, and stock holds it with no allowance" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.write_picture("f.png", 32, 32, letter_f);
  for (const char* optics : {R"(, "thickness": 10, "light": {"position": [15, 15, -200]})", ""}) {
    Json config = Json::parse(
        fmt::format(R"({{"units": "mm", "mesh": {{"grid": {{"size": 30, "vertices": [65, 65]}}}},
        "field": {{"detail": {{"cells": 32}}}}, "optimizer": {{"steps": 200}}, "export": {{"solid": {{"thickness": 5}}}},
        "losses": [{{"type": "caustic", "target": "f.png", "distance": 60, "resolution": 32{}}}, {{"type": "stock", "max": 99}}]}})",
                    optics));
    const Json free = shop.run("optimize", config.dump());
    const double height = number_at(free, "solid/height");
    CHECK(is_near(free["losses"][1]["measured"], height, 1e-9));
    CHECK_CONTAINS(shop.shell("bumpfit apply o/result.json -o p").err,
                   fmt::format("solid: {:.4g} mm tall", height));
    CHECK(shop.shell(fmt::format("bumpfit verify c.json o/solid.stl --set losses.1.max={}",
                                 0.999 * height))
              .status == 1);
    const double stock = 0.88 * height;
    config["losses"][1]["max"] = stock;
    const Json held = shop.run("optimize", config.dump());
    INFO(held.dump());
    CHECK(number_at(held, "solid/height") <= stock);
    CHECK(number_at(held, "losses/0/final") < 0.2 * number_at(held, "losses/0/initial"));
  }
  CHECK_CONTAINS(shop.shell("bumpfit apply c.json --set losses.1.max=5").err, "leaves no room");
  CHECK_CONTAINS(shop.shell("bumpfit apply c.json --set export=null").err,
                 "a sheet has no underside");
}

TEST_CASE("spacing keeps centers apart that the target would draw together") {
  Workshop shop;
  shop.write_heights("ridge.csv", 21, 21, [](double x, double y) {
    return std::exp(-std::pow(x - 10, 2) / 10 - std::pow(y - 10, 2) / 6);
  });
  for (const double weight : {0, 1}) {
    const Json spacing = (shop.*(weight > 0 ? &Workshop::run : &Workshop::run_failing))(
        "optimize", fmt::format(R"({{"bumps": [[9, 10], [11, 10], [11, 10]],
        "losses": [{{"type": "height", "target": "ridge.csv"}}, {{"type": "spacing", "min": 5, "weight": {}}}]}})",
                                weight))["losses"][1];
    CHECK(spacing["met"] == (weight > 0));
    CHECK((number_at(spacing, "measured") > 4.9) == (weight > 0));
  }
}

}  // namespace bumpfit::test
