// Real lights, mirrors, tilted screens and lenslets.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/losses/caustic/trace.hpp"
#include "core/optics/facet_renderer.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

using Json = nlohmann::json;

struct OpticsShop : Workshop {
  OpticsShop() {
    write_picture("white.png", 4, 4, [](double, double) { return 1; });
    write_picture("f.png", 16, 16, letter_f);
  }
};

/// A 20 mm plate, with `loss` and `rest` merged in.
std::string design(const char* loss, const char* rest = "{}") {
  Json config = Json::parse(R"({"mesh": {"grid": {"size": [20, 20], "vertices": [49, 49]}},
      "losses": [{"type": "caustic", "target": "white.png", "resolution": 16}]})");
  config["losses"][0].merge_patch(Json::parse(loss));
  config.merge_patch(Json::parse(rest));
  return config.dump();
}

constexpr const char* kGrown =
    R"({"grow": {"count": 60, "shape": "elliptical"}, "optimizer": {"steps": 200}})";

/// Forward from a lamp at (10, 10, -100), through z = -20 and the top z = 0.1 (x - 10), to z = 80.
std::vector<double> forward_trace() {
  constexpr int kSide = 1200;
  const auto bent = [](const Vec3& in, const Vec3& normal, double ratio) {
    const double cosine = dot(in, normal);
    return ratio * in +
           (std::sqrt(1 - ratio * ratio * (1 - cosine * cosine)) - ratio * cosine) * normal;
  };
  std::vector<double> image(256);
  double total = 0;
  for (int i = 0; i < kSide * kSide; ++i) {
    const int row = i / kSide;
    const Vec3 entry{20 * (i % kSide + 0.5) / kSide - 10, 20 * (row + 0.5) / kSide - 10, -20};
    const Vec3 air = unit(entry - Vec3{0, 0, -100});
    const Vec3 glass = bent(air, {0, 0, 1}, 1 / 1.5);
    const Vec3 normal = unit({-0.1, 0, 1});
    const Vec3 exit = entry - dot(entry, normal) / dot(glass, normal) * glass;
    if (std::abs(exit[0]) > 10 || std::abs(exit[1]) > 10) continue;
    const Vec3 out = bent(glass, normal, 1.5);
    const Vec3 hit = exit + (80 - exit[2]) / out[2] * out;
    total += std::pow(air[2], 3);
    image.at(static_cast<int>((24 - hit[1]) / 3) * 16 + static_cast<int>((24 - hit[0]) / 3)) +=
        std::pow(air[2], 3);
  }
  for (double& light : image) light /= total;
  return image;
}

}  // namespace

TEST_CASE("a near lamp under a thick slab agrees with a trace through both faces" *
          doctest::skip(kIsSanitized)) {
  OpticsShop shop;
  const std::vector<double> truth = forward_trace();
  const double white = std::ranges::max(truth);
  shop.write_picture("truth.png", 16, 16, [&](double right, double down) {
    const double light =
        truth[static_cast<int>(16 * down) * 16 + static_cast<int>(16 * right)] / white;
    return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
  });
  const auto under = [&](const std::string& lamp) {
    const std::string loss =
        R"({"target": "truth.png", "distance": 80, "size": 48, "ior": 1.5, "thickness": 20, "light": {"position": )" +
        lamp + "}}";
    return shop.run("apply", design(loss.c_str(), R"({"field": {"tilt": [0.1, 0]}})"))["losses"][0];
  };
  const Json right = under("[10, 10, -100]");
  CHECK(number_at(right, "relative_error") < 0.01);
  CHECK(right["underside_to_screen"] == 100);
  const Json wrong = under("[10, 10, -85]");
  CHECK(number_at(wrong, "relative_error") > 0.05);
  CHECK(number_at(right, "final") < 0.3 * number_at(wrong, "final"));
}

TEST_CASE("the renderer and the check both follow a source's emission") {
  OpticsShop shop;
  for (
      const char* loss :
      {R"({"distance": 40, "size": 48, "thickness": 10, "light": {"position": [10, 10, -50]}})",
       R"({"distance": 40, "size": 48, "surface": "mirror", "center": [40, 10], "light": {"position": [-27.5, 10, 50]}})"}) {
    const Design made = shop.load(design(loss), Purpose::kVerify);
    CausticScene scene = static_cast<const CausticScene&>(*made.optics());
    const Surface top = surface_of(made.base_mesh(), Axis::kZ);
    const Point even = centroid(trace_light(top, scene, 1e5).image.values, 16);
    scene.light.emission = [](const Vec3& way) { return std::exp(3 * way[1] + 2 * way[2]); };
    const Point traced = centroid(trace_light(top, scene, 1e5).image.values, 16);
    CHECK(length(traced - even) > 0.3);

    const std::size_t count = top.points.size();
    const FacetRays rays = make_facet_rays(scene, {top, all_indices(count), count});
    HostExecutor exec;
    const std::vector<double> level(count);
    std::vector<std::int64_t> film = rays.blank_film();
    FacetRenderer<HostExecutor, double>(exec, rays)
        .render(rays.setting, view_of(level), view_of(film));
    // The film has a margin, and its rows run upwards.
    const Point rendered = centroid(converted<double>(film), 18) - Point{1, 1};
    CHECK(length(Point{rendered.x, 16 - rendered.y} - traced) < 0.03);
  }
}

TEST_CASE("an oblique beam leaves a plate as it came, less the light that misses the underside" *
          doctest::skip(kIsSanitized)) {
  OpticsShop shop;
  shop.run("apply",
           design(R"({"distance": 20, "size": 64, "resolution": 64, "ior": 1.5, "thickness": 10,
      "light": {"direction": [0, 0.6, 0.8]}})"));
  const double unlit = 10 * std::tan(std::asin(0.6 / 1.5));
  CHECK(std::abs(32 - centroid(shop.check_export().losses[0].image.values, 64).y -
                 (15 + unlit / 2)) < 0.03);
}

TEST_CASE("a source's size blurs a focus by its angle" * doctest::skip(kIsSanitized)) {
  OpticsShop shop;
  const char* lens =
      R"({"field": {"profile": "paraboloid", "offset": -1}, "bumps": [{"center": [10, 10], "radius": 20, "amplitude": 1}]})";
  const double width = 2 * 400 * std::tan(kRadiansPerDegree);
  shop.write_picture("sun.png", 320, 320, [&](double x, double y) {
    return 30 * std::hypot(x - 0.5, y - 0.5) < width / 2;
  });
  const auto under = [&](const std::string& angle) {
    const std::string loss =
        R"({"target": "sun.png", "size": 30, "resolution": 24, "distance": 400, "ior": 1.5, "light": {"angle": )" +
        angle + "}}";
    return shop.run("apply", design(loss.c_str(), lens))["losses"][0];
  };
  const Json sun = under("2");
  CHECK(std::abs(number_at(sun, "source_blur") - width) < 0.01);
  CHECK(number_at(sun, "relative_error") < 0.05);
  CHECK(number_at(under("1"), "relative_error") > 1);
  CHECK_CONTAINS(shop.shell("bumpfit apply c.json").err, "blurs every point to a width of 6.98");
}

TEST_CASE(
    "a mirror at 45 degrees keeps squares square on a wall, and a letter the right way round") {
  OpticsShop shop;
  const char* wall =
      R"({"target": "board.png", "surface": "mirror", "light": {"direction": [0, 1, -1]},
      "screen": {"center": [10, 70, 60], "normal": [0, -1, 0], "up": [0, 0, 1], "size": 24}})";
  shop.write_picture("board.png", 4, 4, [](double x, double y) {
    return (static_cast<int>(4 * x) + static_cast<int>(4 * y)) % 2 == 0 ? 1 : 0.5;
  });
  CHECK(number_at(shop.run("optimize", design(wall, kGrown)), "losses/0/relative_error") < 0.15);

  // Light from the plate's point (x, y) meets that wall at (x, 70, 70 - y), and x runs to the right
  // there.
  const std::string patch = R"({"mesh": {"grid": {"size": [4, 4], "origin": [1, 2]}}})";
  shop.run("apply", design(wall, patch.c_str()));
  const Point at = 1.5 * centroid(shop.check_export().losses[0].image.values, 16);
  CHECK(length(at - Point{12 + 3 - 10, 12 - (66 - 60)}) < 0.1);
}

TEST_CASE("one surface serves two screens" * doctest::skip(kIsSanitized)) {
  OpticsShop shop;
  Json config = Json::parse(design(R"({"target": "f.png", "distance": 60})", kGrown));
  const double alone = shop.run("optimize", config.dump())["losses"][0]["relative_error"];
  config["losses"].push_back(config["losses"][0]);
  config["losses"][1]["distance"] = 90;
  const double unserved = score_of(shop.check_export(config.dump()).losses[1], "relative_error");
  const Json both = shop.run("optimize", config.dump())["losses"];
  CHECK(number_at(both, "0/relative_error") > alone);
  CHECK(number_at(both, "1/relative_error") < 0.7 * unserved);
}

TEST_CASE("lenslets and dimples move to spots that they did not touch, and keep their focus") {
  OpticsShop shop;
  Json config = Json::parse(design(
      R"({"target": null, "distance": 80, "resolution": 40, "spots": [[-6, 0], [-2, 1, 2], [2, -1], [6, 0]]})",
      R"({"mesh": {"grid": {"vertices": [81, 81]}}, "field": {"profile": "spherical_cap", "reduce": "max", "focal_length": 80},
          "bumps": [[5, 3], [15, 3], [5, 17], [15, 17]]})"));
  for (const double sphere : {0.49 * 80, -2.0 * 80}) {
    const Json loss = shop.run("optimize", config.dump())["losses"][0];
    CHECK(number_at(loss, "spot_error") < 0.5);
    CHECK(number_at(loss, "weakest_spot") > 0.7);
    const Json result = shop.read_json("o/result.json");
    for (const Json& bump : result["bumps"]) {
      const double amplitude = bump["amplitude"];
      CHECK(std::abs((std::pow(number_at(bump, "radius"), 2) / amplitude + amplitude) / 2 -
                     sphere) < 1e-6);
    }
    CHECK(shop.shell("bumpfit apply o/result.json -o again --quiet").err.find("bounds") ==
          std::string::npos);
    config["field"]["reduce"] = "min";
    config["losses"][0]["surface"] = "mirror";
    config["losses"][0]["light"] = {{"direction", {0, 0.15, -1}}};
    config["losses"][0]["center"] = {10, 22};
  }
}

TEST_CASE("init lenslets runs as it is, and is warned of in a unit where light diffracts" *
          doctest::skip(kIsSanitized)) {
  OpticsShop shop;
  CHECK(shop.shell("bumpfit init lenslets >c.json && bumpfit optimize c.json --steps 8 --quiet")
            .status == 0);
  CHECK_CONTAINS(shop.shell("bumpfit optimize c.json --steps 0 --set units=um").err,
                 "Fresnel number");
}

TEST_CASE("the top of a slab moves, and keeps clear of its underside") {
  OpticsShop shop;
  shop.run(
      "apply",
      R"({"mesh": {"grid": {"size": [20, 20], "vertices": [33, 33], "outline": "disc"}}, "export": {"solid": {"thickness": 0.3}}})");
  shop.write("slab.obj", shop.read("o/solid.obj"));
  const Json report = shop.run(
      "optimize",
      design(R"({"target": "f.png", "distance": 60, "light": {"position": [10, 10, -200]}})",
             R"({"mesh": {"grid": null, "file": "slab.obj"}, "export": {"solid": {}, "scene": true},
          "grow": {"count": 60, "shape": "elliptical"}, "optimizer": {"steps": 200}})"));
  CHECK(report["moving_vertices"] == 33 * 33);
  CHECK(number_at(report, "surface/peak_to_valley") > 0.6);
  CHECK(number_at(report, "solid/thinnest") > 0.02);
  CHECK(report["solid"]["watertight"] == true);
  CHECK(number_at(report, "losses/0/relative_error") < 0.35);
  CHECK(shop.read("o/scene-stop.png").starts_with("\x89PNG"));
  CHECK_CONTAINS(shop.read("o/scene.xml"), R"(<emitter type="spot">)");
  CHECK(
      shop.shell("bumpfit apply o/result.json -o again --quiet && cmp o/scene.xml again/scene.xml")
          .status == 0);
}

TEST_CASE("an impossible set-up is refused by its key") {
  OpticsShop shop;
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"({"distance": 50, "thickness": 5, "light": {"position": [10, 10, -3]}})",
       "losses.0.light.position"},
      {R"({"distance": 50, "surface": "mirror", "light": {"position": [10, 10, -3]}})",
       "losses.0.light.position"},
      {R"({"distance": 50, "light": {"position": [10, 10, -30]}})", "losses.0.thickness"},
      {R"({"distance": 50, "light": {"direction": [0, 0, -1]}})", "losses.0.light.direction"},
      {R"({"distance": 50, "light": {"direction": [0, 0, 0]}})", "losses.0.light.direction"},
      {R"({"distance": 50, "light": {"diameter": 1}})",
       R"(losses.0.light.diameter: needs "position")"},
      {R"({"distance": 50, "light": {"position": [0, 0, -9], "angle": 1}})",
       R"(losses.0.light.angle: does not go with "position")"},
      {R"({"distance": 50, "light": {"postion": [0, 0, -9]}})", R"("position")"},
      {R"({"distance": 500, "light": {"angle": 20}})", "losses.0.light.angle"},
      {R"({"distance": 50, "thickness": 90, "light": {"direction": [1, 0, 1]}})", "losses.0.light"},
      {R"({"screen": {"center": [10, 10, 50], "normal": [0, 0, 1]}})", "losses.0.screen.normal"},
      {R"({"screen": {"center": [200, 10, 20], "normal": [-1, 0, 0]}})", "losses.0.screen.center"},
      {R"({"screen": {"center": [10, 10, 50], "normal": [0, 0, -1]}, "distance": 5})",
       "losses.0.distance"},
      {R"({"target": null, "distance": 50, "spots": [[0, 0], [11, 0]]})", "losses.0.spots.1"}};
  for (const auto& [loss, key] : cases) CHECK_CONTAINS(shop.refusal(design(loss)), key);
  CHECK_CONTAINS(error_of([&] {
                   shop.load(design(R"({"screen": {"center": [12, 10, 50], "normal": [-1, 0, 0]}})",
                                    R"({"bumps": [[5, 5]]})"),
                             Purpose::kFit);
                 }),
                 "losses.0.screen: the screen would be inside");
  CHECK_CONTAINS(
      shop.refusal(design(
          R"({"distance": 50})",
          R"({"field": {"profile": "spherical_cap", "reduce": "min", "focal_length": 50}, "bumps": [[5, 5]]})")),
      "field.focal_length");
}

}  // namespace bumpfit::test
