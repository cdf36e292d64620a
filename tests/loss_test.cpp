#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/design/solve.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

LossResult first_loss(const Design& design) {
  Notes notes;
  return assess(design, {design.start}, notes).losses.at(0);
}

/// The goal at the vertex nearest to p, in the mesh's units; NaN if there is none.
double goal_at(const Design& design, Point p) {
  const Problem& problem = design.problem;
  const auto distance = [&](Point q) { return length(q + problem.scales.origin - p); };
  const auto i = std::ranges::min_element(problem.points, {}, distance) - problem.points.begin();
  const HeightTarget& loss = *problem.losses[0].loss->heights();
  return loss.mask[i] == 0 ? NAN : loss.target[i] * problem.scales.height + problem.scales.datum;
}

bool near(double a, double b) { return std::abs(a - b) <= 1e-9 * std::max(1.0, std::abs(b)); }

}  // namespace

TEST_CASE("height losses have the manual's values") {
  Sandbox box;
  box.write("t.csv", "1,5,\n5,1,-9999\n");  // deviation 2; against a level of 2, errors 1 and 3
  const auto loss = [&](const std::string& options) {
    return first_loss(
        box.load(R"({"field": {"offset": 2}, "losses": [{"type": "height", "target": "t.csv",
                                   "nodata": -9999, "weight": 3)" +
                 options + "}]}"));
  };
  CHECK(near(loss("").final, 1.25));
  CHECK(near(loss(R"(, "norm": "l1")").final, 1));
  CHECK(near(loss(R"(, "norm": "huber", "delta": 2)").final, (0.25 + 2) / 2));
  const HeightError error = loss("").error.value();
  CHECK(near(error.rmse, std::sqrt(5)));
  CHECK(near(error.max_error, 3));
  CHECK(error.missing == 2);
}

TEST_CASE("a constant target has a finite loss") {
  Sandbox box;
  box.write("t.csv", "7,7\n7,7\n");
  const LossResult loss =
      first_loss(box.load(R"({"losses": [{"type": "height", "target": "t.csv"}]})"));
  CHECK(std::isfinite(loss.final));
  CHECK(near(loss.error.value().rmse, 7));
}

TEST_CASE("smoothness is the thin-plate energy, and zero for a plane") {
  Sandbox box;
  const auto energy = [&](const std::string& rest) {
    return first_loss(box.load(R"({"mesh": {"grid": {"size": [100, 80], "vertices": [201, 121]}},
                                   "losses": [{"type": "smoothness"}], )" +
                               rest + "}"))
        .final;
  };
  CHECK(energy(R"("field": {"offset": 3, "tilt": [0.5, -0.2]})") < 1e-12);
  // For a Gaussian the integral is pi a^2 (3/a^4 + 2/(a b)^2 + 3/b^4) a b / 4 in its radii a and b.
  const double expected = kPi * 4 * (3 / 4096.0 + 2 / 1600.0 + 3 / 625.0) * 40 / 4 / (100 * 80);
  for (const int angle : {0, 45, 135}) {
    const double found = energy(fmt::format(
        R"("bumps": [{{"center": [50, 40], "amplitude": 2, "radius": [8, 5], "angle": {}}}])",
        angle));
    CHECK(std::abs(found / expected - 1) < 0.02);
  }
}

TEST_CASE("smoothness counts the mesh's own curvature unless it is replaced") {
  Sandbox box;
  box.write("roof.obj",
            "v 0 0 0\nv 1 0 1\nv 2 0 0\nv 0 1 0\nv 1 1 1\nv 2 1 0\nf 1 2 5 4\nf 2 3 6 5\n");
  const std::string start = R"({"mesh": {"file": "roof.obj"}, "losses": [{"type": "smoothness"}])";
  CHECK(first_loss(box.load(start + "}")).final > 1e-4);
  CHECK(first_loss(box.load(start + R"(, "field": {"mode": "replace"}})")).final == 0);
}

TEST_CASE("a raster has row 0 at the top, and is placed, scaled and interpolated") {
  Sandbox box;
  box.write("t.csv", "10,20,30\n0,4,\n");
  const auto load = [&](const std::string& options) {
    return box.load(R"({"mesh": {"grid": {"size": [8, 8], "vertices": [9, 9], "origin": [100, 0]}},
                        "losses": [{"type": "height", "target": "t.csv")" +
                    options + "}]}");
  };
  const Design fitted = load(R"(, "stretch": ["target"])");
  CHECK(near(goal_at(fitted, {100, 8}), 10));
  CHECK(near(goal_at(fitted, {102, 4}), 8.5));
  CHECK(near(goal_at(fitted, {104, 0}), 4));
  CHECK(std::isnan(goal_at(fitted, {105, 1})));

  const Design placed =
      load(R"(, "spacing": [2, 3], "origin": [101, 2], "scale": 2, "offset": -1)");
  CHECK(box.notes.warnings.empty());
  CHECK(near(goal_at(placed, {105, 5}), 59));
  CHECK(std::isnan(goal_at(placed, {100, 2})));
  CHECK_CONTAINS(error_of([&] { load(R"(, "spacing": 1, "origin": [0, 0])"); }),
                 "no value at any moving vertex");
}

TEST_CASE("a mesh or a cloud as the target is sampled along the axis") {
  Sandbox box;
  const auto load = [&](const std::string& target) {
    box.write("t.obj", target);
    return box.load(R"({"mesh": {"grid": {"size": [20, 4], "vertices": [21, 5]}},
                        "losses": [{"type": "height", "target": "t.obj"}]})");
  };
  const Design two_storeys =
      load("v 0 0 0\nv 4 0 4\nv 0 4 8\nv 0 0 -1\nv 4 0 -1\nv 0 4 -1\nf 1 2 3\nf 4 6 5\n");
  CHECK(near(goal_at(two_storeys, {1, 2}), 5));
  CHECK(std::isnan(goal_at(two_storeys, {3, 3})));

  std::string cloud;
  for (int i = 0; i < 100; ++i) {
    const Point p{std::fmod(i * 0.618, 1) * 5 - 0.5, i / 20.0 - 0.5};
    cloud += fmt::format("v {} {} {}\n", p.x, p.y, 1 + p.x + 2 * p.y);
  }
  const Design scan = load(cloud);
  CHECK(near(goal_at(scan, {1, 2}), 6));
  CHECK(std::isnan(goal_at(scan, {9, 2})));
}

}  // namespace bumpfit::test
