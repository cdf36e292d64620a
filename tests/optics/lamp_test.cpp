// Real lamps: where their light goes, and designs that bear them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/io/photometry/photometry_file.hpp"
#include "core/optics/refraction.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

/// A level plate of 20 mm over a patch, with `loss` and `rest` merged in.
std::string plate_in_light(const std::string& loss, const std::string& rest = "{}") {
  auto config = nlohmann::json::parse(R"({"units": "mm",
      "mesh": {"grid": {"size": [20, 20], "vertices": [49, 49]}},
      "losses": [{"type": "caustic", "patch": [200, 200], "resolution": 16, "distance": 1000}]})");
  config["losses"][0].merge_patch(nlohmann::json::parse(loss));
  config.merge_patch(nlohmann::json::parse(rest));
  return config.dump();
}

/// Fresnel's equations in their form with the two angles.
double passed_at(double in_air, double ior) {
  const double in_glass = std::asin(std::sin(in_air) / ior);
  return 1 - (std::pow(std::sin(in_air - in_glass) / std::sin(in_air + in_glass), 2) +
              std::pow(std::tan(in_air - in_glass) / std::tan(in_air + in_glass), 2)) /
                 2;
}

}  // namespace

TEST_CASE("a prism loses Fresnel's share at both faces, in the check and in the design") {
  const double wedge = std::atan(0.8);
  const double at_top = passed_at(std::asin(1.5 * std::sin(wedge)), 1.5);
  CHECK(std::abs(0.96 * refract(0.64, 1.5).passed - at_top) < 1e-12);
  CHECK(refract(0.64, -1.0).passed == 1);

  const auto loss = Workshop().run(
      "apply", plate_in_light(R"({"ior": 1.5, "size": 2000, "light": {"lumens": 8}})",
                              R"({"field": {"tilt": [0.8, 0]}})"))["losses"][0];
  CHECK(std::abs(number_at(loss, "efficiency") - 1) < 1e-9);
  CHECK(std::abs(number_at(loss, "lamp_efficiency") - 0.96 * at_top) < 1e-9);
  CHECK(std::abs(number_at(loss, "lux") - 8 * 0.96 * at_top / 4) < 1e-9);
  CHECK(loss["stray"] == 0);
}

TEST_CASE("a lamp's light is shared out by its emission, between the screen and the walls" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  // Under a disc, the light within one angle leaves by the top, and up to another by the wall.
  const double to_wall = std::atan(10 / 5.0);
  const double to_top = 50 * kRadiansPerDegree;
  const double thickness =
      (10 - 5 * std::tan(to_top)) / std::tan(std::asin(std::sin(to_top) / 1.5));
  const auto between = [](double low, double high, int faces, const auto& intensity) {
    double sum = 0;
    for (int k = 0; k < 1000; ++k) {
      const double angle = std::lerp(low, high, (k + 0.5) / 1000);
      sum += intensity(angle) * std::pow(passed_at(angle, 1.5), faces) * std::sin(angle);
    }
    return 2 * kPi * sum * (high - low) / 1000;
  };
  shop.write("cone.ies", "TILT=NONE\n1 -1 1 2 1 1 2 0 0 0 1 1 0\n0 90\n0\n10 0\n");
  const std::vector<std::pair<const char*, double (*)(double)>> lamps = {
      {R"("even")", [](double) { return 1 / (4 * kPi); }},
      {R"("lambertian")", [](double angle) { return std::cos(angle) / kPi; }},
      {R"({"file": "cone.ies"})",
       [](double angle) { return (1 - 2 * angle / kPi) / (2 * kPi - 4); }}};
  for (const auto& [emission, intensity] : lamps) {
    const auto loss = shop.run(
        "apply",
        plate_in_light(
            fmt::format(
                R"({{"ior": 1.5, "size": 3000, "thickness": {}, "light": {{"position": [10, 10, {}], "emission": {}}}}})",
                thickness, -5 - thickness, emission),
            R"({"mesh": {"grid": {"outline": "disc"}}})"))["losses"][0];
    CHECK(std::abs(number_at(loss, "lamp_efficiency") - between(0, to_top, 2, intensity)) < 2e-3);
    CHECK(std::abs(number_at(loss, "stray") - between(to_top, to_wall, 1, intensity)) < 2e-3);
    // Only the table states a flux.
    CHECK(loss.contains("lux") == (emission[0] == '{'));
  }
  CHECK(shop.shell("bumpfit apply o/result.json -o again --quiet").status == 0);
  CHECK(shop.read_json("again/report.json")["losses"] == shop.read_json("o/report.json")["losses"]);
}

TEST_CASE("a tilted lamp's far field leans with it, and keeps its flux") {
  Workshop shop;
  const auto loss = shop.run(
      "apply", plate_in_light(R"({"size": 40000, "thickness": 1, "light": {"position": [10, 10, -6],
          "emission": "lambertian", "axis": [0, 1, 2], "lumens": 200}})",
                              R"({"export": {"ies": true, "scene": true}})"))["losses"][0];
  const Photometry table = read_photometry(shop.path("o/luminaire.ies"));
  CHECK(std::abs(table.flux() / 200 - number_at(loss, "lamp_efficiency")) < 0.005);
  // The plane 270 holds +y.
  const double tilt = std::atan(0.5);
  const double polar = 40 * kRadiansPerDegree;
  const double ahead = 200 / kPi * std::pow(passed_at(polar, 1.49), 2);
  CHECK(std::abs(table.at({40, 270}) / (ahead * std::cos(polar - tilt)) - 1) < 0.02);
  CHECK(std::abs(table.at({40, 90}) / (ahead * std::cos(polar + tilt)) - 1) < 0.02);
  CHECK_CONTAINS(shop.read("o/scene.xml"), "scene-lamp.png");
  CHECK(shop.read("o/scene-lamp.png").starts_with("\x89PNG"));
}

TEST_CASE("a material sets the index, and blue light is bent more" * doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.run("apply",
           plate_in_light(R"({"material": "polycarbonate", "size": 256, "center": [10, 130]})",
                          R"({"field": {"tilt": [0, 0.2]}})"));
  CHECK(shop.read_json("o/result.json")["losses"][0]["ior"] == 1.585);
  const std::vector<Raster> colours = shop.check_export().losses[0].colours;
  REQUIRE(colours.size() == 3);
  const auto shift = [](double ior) {
    return 1000 * std::tan(std::asin(ior * std::sin(std::atan(0.2))) - std::atan(0.2));
  };
  // These are the indices at 465 and 610 nm, and a bin is half a millimetre wide.
  const double spread =
      (centroid(colours[0].values, 512).y - centroid(colours[2].values, 512).y) / 2;
  CHECK(std::abs(spread - (shift(1.60264) - shift(1.58287))) < 0.02);
}

TEST_CASE("a lens for a torch is better under a smaller one, and its sheet says how much" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  shop.write_picture("f.png", 64, 64,
                     [](double x, double y) { return 0.5 + 0.5 * letter_f(x, y); });
  const auto loss = shop.run(
      "optimize",
      plate_in_light(
          R"({"patch": null, "target": "f.png", "resolution": 32, "distance": 60, "size": 40, "thickness": 2,
          "light": {"position": [10, 10, -60], "diameter": 2, "emission": "lambertian"}})",
          R"({"mesh": {"grid": {"vertices": [129, 129]}}, "field": {"detail": {"cells": 64}},
          "optimizer": {"steps": 150}, "export": {"solid": {}}})"))["losses"][0];
  const double half = number_at(loss, "tolerance/half_size");
  CHECK(half < number_at(loss, "wall_error"));
  CHECK(number_at(loss, "tolerance/aside") > 1.5 * number_at(loss, "wall_error"));
  CHECK_CONTAINS(shop.read("o/part.md"), fmt::format("{:.3f} under a source of half", half));
  const auto error_with = [&](const char* key) {
    shop.shell(fmt::format("bumpfit apply o/result.json --set losses.0.{} -o other", key));
    return number_at(shop.read_json("other/report.json"), "losses/0/wall_error");
  };
  CHECK(std::abs(error_with("light.diameter=1") - half) < 0.01);
  CHECK(std::abs(error_with("distance=63") - number_at(loss, "tolerance/farther")) < 0.01);
  CHECK(error_with("light.diameter=0.5") < 1.3 * number_at(loss, "wall_error"));
}

TEST_CASE("init beam finds a dome that lights an oblong evenly, under a smaller LED too" *
          doctest::skip(kIsSanitized)) {
  Workshop shop;
  REQUIRE(
      shop.shell("bumpfit init beam --picture-width 3000 --picture-height 1500 --lumens 90 >c.json "
                 "&& bumpfit optimize c.json --draft --steps 100 -o o")
          .status == 0);
  const auto loss = shop.read_json("o/report.json")["losses"][0];
  CHECK(number_at(loss, "lamp_efficiency") > 0.78);
  CHECK(number_at(loss, "unevenness") < 0.05);
  CHECK(std::abs(number_at(loss, "lux") - 20 * number_at(loss, "lamp_efficiency")) < 1e-9);
  shop.shell(
      "bumpfit apply o/result.json --set losses.0.light.diameter=0.5 --set export={} -o half");
  CHECK(number_at(shop.read_json("half/report.json"), "losses/0/unevenness") < 0.07);
}

TEST_CASE(
    "light that enters the underside is no bypass, and the sheet has the patch and the material") {
  Workshop shop;
  const auto loss_under = [&](double depth) {
    return shop.run(
        "apply",
        plate_in_light(
            fmt::format(
                R"({{"patch": [100, 4000], "size": null, "resolution": 64, "thickness": 9, "material": "resin",
            "ior": 1.51, "light": {{"position": [10, 10, {}]}}}})",
                -9 - depth),
            R"({"export": {"solid": {}}})"))["losses"][0];
  };
  CHECK_FALSE(loss_under(1).contains("bypass"));
  CHECK(number_at(loss_under(30), "bypass") > 0.005);
  CHECK_CONTAINS(shop.read("o/part.md"), "100 × 4000");
  CHECK_CONTAINS(shop.read("o/part.md"), "such as resin");
}

TEST_CASE("init brings the screen nearer under the sun, and has a mirror's screen shaded") {
  Workshop shop;
  const auto loss_of = [&](const char* options) {
    return nlohmann::json::parse(shop.shell(fmt::format("bumpfit init {}", options)).out, nullptr,
                                 true, true)["losses"][0];
  };
  CHECK(loss_of("caustic --size 60")["distance"] == 180);
  CHECK(loss_of("caustic --size 60 --light sun")["distance"] == 90);
  const auto lamp = loss_of("caustic --light 500 --picture-width 120 --material glass");
  CHECK(lamp["light"]["emission"] == "lambertian");
  CHECK(lamp["size"] == 120);
  CHECK(lamp["material"] == "glass");
  CHECK_CONTAINS(shop.shell("bumpfit init mirror --material glass").err,
                 "no such option as --material");
  CHECK_CONTAINS(shop.shell("bumpfit init caustic --lumens 5").err, "--lumens needs a lamp");
  if (kIsSanitized) return;
  const ProgramRun run = shop.shell(
      "bumpfit init mirror --size 30 >c.json && bumpfit optimize c.json --draft --steps 30 -o o");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.err, "shade the screen");
  CHECK_CONTAINS(shop.read("o/part.md"), "| Shade |");
}

TEST_CASE("an impossible lamp is refused by its key") {
  Workshop shop;
  const auto lamp = [](const char* keys) {
    return fmt::format(R"({{"thickness": 5, "light": {{"position": [10, 10, -6], {}}}}})", keys);
  };
  const std::vector<std::pair<std::string, const char*>> cases = {
      {lamp(R"("emission": "lambertian", "axis": [0, 0, -1])"), "losses.0.light.axis"},
      {lamp(R"("emission": "lambert")"), "losses.0.light.emission"},
      {lamp(R"("emission": {"file": "none.ies"})"), "none.ies"},
      {lamp(R"("diameter": 3, "axis": [1, 0, 0])"), "losses.0.light.position"},
      {lamp(R"("diameter": 1)"), "losses.0.light.diameter"},
      {lamp(R"("lumens": 0)"), "losses.0.light.lumens"},
      {R"({"light": {"emission": "lambertian"}})", R"(light.emission: needs "position")"},
      {R"({"material": "wood"})", "losses.0.material"},
      {R"({"material": "glass", "surface": "mirror"})", "losses.0.material"},
      {R"({"target": "a.png"})", "losses.0.target"}};
  for (const auto& [loss, key] : cases) CHECK_CONTAINS(shop.refusal(plate_in_light(loss)), key);
}

}  // namespace bumpfit::test
