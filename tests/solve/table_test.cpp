// A profile that is fitted with its bumps.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/random.hpp"
#include "core/check/gradient_check.hpp"
#include "core/field/profile_table.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/device.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

double crater_at(double rho) {
  return std::pow(std::max(1 - rho * rho, 0.0), 2) * (1 - 0.7 * std::exp(-12 * rho * rho));
}

}  // namespace

TEST_CASE("a fitted table has the gradient of its differences, on a cylinder too" *
          doctest::test_suite("device")) {
  Workshop shop;
  shop.write_heights("t.csv", 20, 20,
                     [](double x, double y) { return std::sin(x / 3) * std::cos(y / 4); });
  shop.write_sheet("tube.obj", 24, 8, [](double u, double v) {
    return Vec3{3 * std::cos(2 * kPi * u), 3 * std::sin(2 * kPi * u), 10 * v};
  });
  for (const auto& [mesh, reduce] :
       {std::pair{"{}", "sum"},
        {"{}", "max"},
        {R"({"file": "tube.obj", "up": "z", "wrap": "cylinder"})", "sum"}}) {
    const Design design = shop.load(
        fmt::format(R"({{"mesh": {}, "grow": {{"count": 3}}, "field": {{"reduce": "{}", "radius": 7,
          "amplitude": 0.5, "profile": {{"table": [1, 0.8, 0.9, 0.2, 0], "fit": true}}}},
          "losses": [{{"type": "height", "target": "t.csv"}}]}})",
                    mesh, reduce),
        Purpose::kProbe);
    const auto objective = make_objective(device, EngineKind::kWavefront, design.problem);
    const std::vector<KindCheck> checks =
        check_gradients(design.problem, design.start, *objective, {.tolerance = 1e-5});
    CHECK(checks.back().kind == kTable);
    for (const KindCheck& check : checks) CHECK(check.error < 1e-5);
  }
}

TEST_CASE("the heights of 50 bumps give their profile, and the result keeps it" *
          doctest::skip(kIsSanitized)) {
  constexpr double kRadius = 5;
  Random random(2);
  std::vector<Bump> truth(50);
  nlohmann::json centers;
  for (Bump& bump : truth) {
    bump = {{random.uniform(4, 76), random.uniform(4, 76)}, random.uniform(0.5, 1.5)};
    centers.push_back({bump.center.x + random.uniform(-0.5, 0.5), bump.center.y});
  }
  Workshop shop;
  shop.write_heights("t.csv", 81, 81, [&](double x, double y) {
    double height = random.uniform(-0.01, 0.01);
    for (const Bump& bump : truth)
      height += bump.amplitude * crater_at(length(Point{x, y} - bump.center) / kRadius);
    return height;
  });
  auto config = nlohmann::json::parse(R"({"losses": [{"type": "height", "target": "t.csv"}],
    "optimizer": {"steps": 300}, "field": {"radius": 5, "fixed": ["radius"], "profile":
      {"table": [1, 1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0], "fit": true}}})");
  config["bumps"] = centers;
  const double rmse = shop.run("optimize", config.dump())["losses"][0]["rmse"];
  CHECK(rmse < 0.007);

  const std::vector<double> table = shop.read_json("o/result.json")["field"]["profile"]["table"];
  CHECK(largest_sample(table) == doctest::Approx(1));
  const std::vector<double> wanted =
      by_index(table.size(), [&](Index i) { return crater_at(i / (table.size() - 1.0)); });
  for (std::size_t i = 0; i < table.size(); ++i)
    CHECK(std::abs(table[i] - wanted[i] / largest_sample(wanted)) < 0.01);
  REQUIRE(shop.shell("bumpfit apply o/result.json -o again").status == 0);
  CHECK(shop.read_json("again/report.json")["losses"][0]["rmse"] == doctest::Approx(rmse));
}

TEST_CASE("only a table that has bumps can be fitted") {
  Workshop shop;
  shop.write_heights("t.csv", 5, 5, [](double x, double) { return x * x; });
  const auto refusal = [&](const std::string& field) {
    return error_of([&] {
      shop.load(R"({"losses": [{"type": "height", "target": "t.csv"}], "field": )" + field + "}",
                Purpose::kFit);
    });
  };
  CHECK_CONTAINS(refusal(R"({"profile": {"expression": "1-rho", "reach": 1, "fit": true}})"),
                 R"(field.profile.fit: needs a "table")");
  CHECK_CONTAINS(refusal(R"({"profile": {"table": [1, 0], "fit": true}, "detail": {"cells": 2}})"),
                 "field.profile.fit: needs bumps");
}

}  // namespace bumpfit::test
