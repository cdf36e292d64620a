// Lenses under parallel light. `final` comes from the optimizer's renderer and the scores from
// verify's, so most cases hold both to physics.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/io/mesh/mesh_file.hpp"
#include "kernels/devices.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

constexpr const char* kPlate = R"("mesh": {"grid": {"size": [20, 20], "vertices": [49, 49]}})";

struct LensShop : Workshop {
  LensShop() {
    write_picture("white.png", 4, 4, [](double, double) { return 1; });
    write_picture("f.png", 16, 16, letter_f);
  }
};

std::string lens(const std::string& rest, const std::string& loss_keys) {
  return fmt::format(R"({{{}, "losses": [{{"type": "caustic", {}}}]}})", rest, loss_keys);
}

std::string grown(const std::string& mesh) {
  return mesh + R"(, "grow": {"count": 60, "shape": "elliptical"}, "optimizer": {"steps": 200})";
}

}  // namespace

TEST_CASE("a flat plate gives even light") {
  const auto loss = LensShop().run(
      "apply",
      lens(kPlate, R"("target": "white.png", "distance": 90, "resolution": 24)"))["losses"][0];
  CHECK(number_at(loss, "relative_error") < 1e-6);
  CHECK(number_at(loss, "efficiency") > 1 - 1e-9);
  // What is left is the cost of the light that the filter carries over the edge.
  CHECK(number_at(loss, "final") < 5e-3);
}

TEST_CASE("a prism shifts the light by Snell's angle, towards its thick end" *
          doctest::skip(kIsSanitized)) {
  LensShop shop;
  const double wedge = std::atan(0.2);
  const double per_height = std::tan(std::asin(1.5 * std::sin(wedge)) - wedge);
  const std::string prism = std::string(kPlate) + R"(, "field": {"tilt": [0, 0.2], "offset": 10})";
  const auto onto = [&](double y, double size, int resolution) {
    return lens(prism, fmt::format(R"("target": "white.png", "distance": 110, "ior": 1.5,
        "center": [10, {}], "size": {}, "resolution": {})",
                                   y, size, resolution));
  };
  shop.run("apply", onto(10, 64, 64));
  const Point middle = centroid(shop.check_export().losses[0].image.values, 64);
  CHECK(std::abs(middle.x - 32) < 0.01);
  CHECK(std::abs(32 - middle.y - 100 * per_height) < 0.02);

  const auto loss_at = [&](double shift) {
    return shop.run("apply", onto(10 + shift, 20, 8))["losses"][0]["final"].get<double>();
  };
  const double centered = loss_at(100 * per_height);
  for (const double miss : {-1, 1}) CHECK(centered < 0.3 * loss_at(100 * per_height + miss));
}

TEST_CASE("a paraboloid focuses where the lens formula says" * doctest::skip(kIsSanitized)) {
  LensShop shop;
  shop.write_picture("dot.png", 15, 15,
                     [](double x, double y) { return std::hypot(x - 0.5, y - 0.5) < 0.01; });
  // Its radius of curvature is 20^2 / (2 * 1), and f = 200 / (1.5 - 1).
  const std::string design =
      std::string(kPlate) + R"(, "field": {"profile": "paraboloid", "offset": -1},
      "bumps": [{"center": [10, 10], "radius": 20, "amplitude": 1}])";
  const auto at = [&](double distance) {
    return shop.run("apply", lens(design, fmt::format(R"("target": "dot.png", "resolution": 15,
        "ior": 1.5, "distance": {})",
                                                      distance)))["losses"][0];
  };
  // The loss is least where the cone of light just fills the dot, which is 1 / 15 of the plate.
  const double filled = number_at(at(400 * (1 - 1 / 15.0)), "final");
  for (const double distance : {350, 400, 450}) {
    const auto loss = at(distance);
    const double leak = number_at(loss, "dark_leak");
    CHECK((distance == 400 ? leak < 1e-6 : leak > 0.5));
    CHECK(number_at(loss, "final") > 5 * filled);
  }
}

TEST_CASE("flux is conserved, and a hemisphere reflects 55% of its footprint") {
  LensShop shop;
  const std::string config =
      lens(R"("mesh": {"grid": {"size": [20, 20], "vertices": [257, 257]}},
      "field": {"profile": "spherical_cap"}, "bumps": [{"center": [10, 10], "radius": 8, "amplitude": 8}])",
           R"("target": "white.png", "distance": 10, "size": 60, "resolution": 8)");
  const auto loss = shop.run("apply", config)["losses"][0];
  const double reflected = loss["total_reflection"];
  CHECK(std::abs(reflected * 400 / (kPi * 64) - 0.55) < 0.02);
  CHECK(std::abs(number_at(loss, "efficiency") + reflected - 1) < 1e-9);

  const auto gradient_of = [&](const std::string& design) {
    const Design loaded = shop.load(design);
    const auto objective = make_objective(Device::kCpu, EngineKind::kTiled, loaded.problem);
    objective->set_field(loaded.start);
    return objective->evaluate();
  };
  const BumpGradient gradient = gradient_of(config).bumps[0];
  CHECK(std::isfinite(gradient.center.x + gradient.radius_u + gradient.amplitude));
  const std::string too_steep = std::string(kPlate) + R"(, "field": {"tilt": [1.2, 0]})";
  CHECK(gradient_of(lens(too_steep,
                         R"("target": "white.png", "distance": 50, "size": 500, "resolution": 8)"))
            .plane.tilt.x > 0);
}

TEST_CASE("a letter reads correctly from the stated side" * doctest::skip(kIsSanitized)) {
  LensShop shop;
  for (const auto& [view, x_of_left] : {std::pair{"front", 1.0}, {"back", -1.0}}) {
    const auto loss = shop.run(
        "optimize",
        lens(grown(kPlate),
             fmt::format(R"("target": "f.png", "distance": 60, "resolution": 16, "view": "{}")",
                         view)))["losses"][0];
    CHECK(number_at(loss, "relative_error") < 0.25);
    CHECK(number_at(loss, "efficiency") > 0.98);
    // The letter is in the upper left, and light bends towards the thick side.
    Point lean;
    for (const Vec3& p : read_obj(shop.path("o/surface.obj")).positions)
      lean = lean + p[2] * Point{p[0] - 10, p[1] - 10};
    CHECK(lean.x * x_of_left > 0);
    CHECK(lean.y > 0);
  }
}

TEST_CASE("a lens is sharpest at its own distance") {
  LensShop shop;
  for (const double distance : first_if_sanitized({100, 200})) {
    shop.run("optimize",
             lens(grown(kPlate),
                  fmt::format(R"("target": "f.png", "resolution": 16, "distance": {})", distance)));
    const auto sweep =
        nlohmann::json::parse(shop.shell("bumpfit verify c.json o/surface.obj --sweep --json -o o")
                                  .out)["losses"][0]["sweep"];
    REQUIRE(sweep.size() > 1);
    const auto best = std::ranges::min_element(sweep, [](const auto& a, const auto& b) {
      return number_at(a, "relative_error") < number_at(b, "relative_error");
    });
    CHECK((*best)["distance"] == distance);
    CHECK(shop.read("o/sweep.png").starts_with("\x89PNG"));
  }
}

TEST_CASE("the same bumps give the same caustic on a graded mesh, and along any axis" *
          doctest::skip(kIsSanitized)) {
  LensShop shop;
  const auto graded = [](double t) { return 20 * (0.5 * t + 0.5 * t * t); };
  shop.write_sheet("even.obj", 121, 121, [](double u, double v) {
    return Vec3{20 * u, 20 * v, 0};
  });
  shop.write_sheet("graded.obj", 121, 121, [&](double u, double v) {
    return Vec3{graded(u), 0, -graded(v)};
  });
  std::vector<std::vector<double>> images;
  std::vector<double> losses;
  for (const char* mesh : {"even.obj", "graded.obj"}) {
    losses.push_back(shop.run(
        "apply",
        lens(fmt::format(R"("mesh": {{"file": "{}"}},
        "bumps": [{{"center": [8, 12], "radius": 3, "amplitude": 0.1}}])",
                         mesh),
             R"("target": "white.png", "distance": 100, "resolution": 12)"))["losses"][0]["final"]);
    images.push_back(shop.check_export().losses[0].image.values);
  }
  CHECK(std::ranges::max(images[0]) > 2.0 / 144);
  for (std::size_t i = 0; i < 144; ++i) CHECK(std::abs(images[0][i] - images[1][i]) < 0.08 / 144);
  CHECK(std::abs(losses[1] / losses[0] - 1) < 0.03);
}

TEST_CASE("a circle stays a circle on an oblong plate with oblong cells, and keeps its light" *
          doctest::skip(kIsSanitized)) {
  LensShop shop;
  shop.write_picture("disc.png", 100, 140,
                     [](double x, double y) { return std::hypot(50 * x - 25, 70 * y - 35) < 12; });
  const auto loss = shop.run(
      "optimize", lens(grown(R"("mesh": {"grid": {"size": [50, 70], "vertices": [64, 200]}})"),
                       R"("target": "disc.png", "distance": 200, "resolution": 28)"))["losses"][0];
  CHECK(number_at(loss, "efficiency") > 0.995);
  CHECK(number_at(loss, "dark_leak") < 0.01);
  const std::vector<double> image = shop.check_export().losses[0].image.values;
  REQUIRE(image.size() == 20 * 28);
  Point spread;
  for (int i = 0; i < 20 * 28; ++i) {
    const int row = i / 20;
    spread = spread + image[i] * Point{std::pow(i % 20 - 9.5, 2), std::pow(row - 13.5, 2)};
  }
  const double of_a_disc = std::pow(12 / 2.5, 2) / 4;
  CHECK(std::abs(spread.x / of_a_disc - 1) < 0.06);
  CHECK(std::abs(spread.y / of_a_disc - 1) < 0.06);
}

TEST_CASE("a lens that cannot work is refused, and a coarse one is warned of") {
  LensShop shop;
  shop.write_picture("black.png", 4, 4, [](double, double) { return 0; });
  shop.write("cloud.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n");
  const std::string white = R"("target": "white.png", "distance": 5)";
  CHECK_CONTAINS(shop.refusal(lens(kPlate, R"("target": "black.png", "distance": 5)")),
                 "black.png: is all black");
  CHECK_CONTAINS(shop.refusal(lens(kPlate, white + R"(, "invert": true)")), "once inverted");
  CHECK_CONTAINS(shop.refusal(lens(kPlate, white + R"(, "ior": 1)")), "losses.0.ior");
  CHECK_CONTAINS(shop.refusal(lens(kPlate, R"("target": "white.png", "distance": 0)")),
                 "inside the lens");
  CHECK_CONTAINS(shop.refusal(lens(R"("mesh": {"file": "cloud.obj"})", white)), "point cloud");
  CHECK_CONTAINS(
      shop.run("apply", lens(kPlate, white + R"(, "resolution": 32)"))["warnings"].dump(),
      "[65, 65]");
  CHECK_CONTAINS(shop.run_failing("apply", lens(std::string(kPlate) + R"(, "field": {"offset": 6})",
                                                white))["failures"]
                     .dump(),
                 "losses.0.distance: the screen would be inside");
  CHECK(shop.run("apply", lens(kPlate, white + R"(, "resolution": 24)"))["warnings"] ==
        nlohmann::json::array());
}

TEST_CASE("init prints configs for pictures that run as they are") {
  LensShop shop;
  shop.write_picture("wide.png", 64, 4, letter_f);
  for (const char* kind : {"caustic", "relief"}) {
    const ProgramRun run =
        shop.shell(fmt::format("bumpfit init {0} >/dev/null && bumpfit init {0} wide.png >c.json "
                               "&& rm -rf out && bumpfit optimize c.json --steps 5 --quiet",
                               kind));
    CHECK(run.status == 0);
    CHECK(run.err == "");
    CHECK(shop.read_json("out/c/report.json")["losses"][0]["type"] == kind);
  }
}

}  // namespace bumpfit::test
