#include "core/field/lattice.hpp"

#include <doctest/doctest.h>
#include <tbb/global_control.h>

#include <cmath>

#include "core/check/trial.hpp"
#include "tests/support/device.hpp"
#include "tests/support/formula.hpp"

namespace bumpfit::test {
namespace {

std::vector<Point> grid_points(int columns, int rows) {
  std::vector<Point> points;
  for (int y = rows; y-- > 0;) {
    for (int x = 0; x < columns; ++x) points.push_back({0.1 * x - 3, 0.7 * y + 500});
  }
  return points;
}

void check_tiled(const Trial& trial) {
  REQUIRE(lattice_of(trial.problem.points));
  check_tiled_engine(trial);
}

/// None has a mixture. They ripple, have a cusp, end in a step, and end in a kink.
std::vector<FieldShape> unmixed_formulas() {
  return {summed_formula("(1 - rho^2) * exp(-rho^2/2)", 6.5),
          summed_formula("cos(3*rho) * exp(-rho)", 14), summed_formula("-20 / (1 + rho^2)", 5),
          summed_formula("sin(pi*rho) / (pi*rho)", 4)};
}

}  // namespace

TEST_CASE("a table under a tolerance is off by about that much") {
  Trial trial({.elliptical = true, .vertices = 20000, .bumps = 12, .on_lattice = true});
  for (const FieldShape& shape : unmixed_formulas()) {
    CAPTURE(shape.stretch);
    trial.problem.shape = shape;
    const auto objective = make_objective(Device::kCpu, EngineKind::kTiled, trial.problem);
    objective->set_field(trial.field);
    const std::vector<double> exact = objective->displacements();
    for (const double share : {1e-4, 1e-3, 1e-2}) {
      CAPTURE(share);
      const double tolerance = share * std::abs(shape.peak());
      objective->set_form({.tolerance = tolerance});
      const std::vector<double> rough = objective->displacements();
      const double error =
          HeightError(by_index(exact.size(), [&](Index i) { return rough[i] - exact[i]; })).rmse;
      CHECK(error < 2 * tolerance);
      if (share > 1e-3) CHECK(error > 0.01 * tolerance);
    }
  }
}

TEST_CASE("a lattice is found in any order and with holes, and only where there is one") {
  std::vector<Point> points = grid_points(40, 9);
  points.erase(points.begin() + 50, points.begin() + 170);
  const Lattice lattice = lattice_of(points).value_or(Lattice{});
  CHECK(lattice.columns == 40);
  CHECK(lattice.rows == 9);
  CHECK(length(lattice.point(39, 8) - Point{0.9, 505.6}) < 1e-12);

  SUBCASE("a point is a little off") { points[7].x += 1e-6; }
  SUBCASE("two share a node") { points.push_back(points[7]); }
  SUBCASE("one lies far away") { points.push_back({-3, 570}); }
  SUBCASE("they form one line") { points = grid_points(40, 1); }
  SUBCASE("there is only one") { points.resize(1); }
  CHECK_FALSE(lattice_of(points));
}

TEST_CASE("threads change no bit on a lattice") {
  const Trial trial(
      {.elliptical = true, .vertices = 40000, .bumps = 600, .caustic_gap = 5, .on_lattice = true});
  const auto course = [&](std::size_t threads) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    const auto objective = make_objective(Device::kCpu, EngineKind::kTiled, trial.problem);
    const auto optimizer = objective->make_optimizer();
    optimizer->start({trial.field}, {0.02, 3});
    optimizer->advance(3);
    return optimizer->save(false).field;
  };
  CHECK(course(1) == course(4));
}

TEST_SUITE_BEGIN("device");

TEST_CASE("Gaussians on a lattice agree with the reference at awkward sizes") {
  for (const std::size_t vertices : {3, 31, 1024, 1089, 4226, 16700}) {
    for (const Norm norm : {Norm::kL2, Norm::kHuber}) {
      const TrialSpec spec{.elliptical = true,
                           .vertices = vertices,
                           .bumps = 7,
                           .norm = norm,
                           .smoothness = norm == Norm::kHuber && vertices > 3,
                           .on_lattice = true};
      INFO(describe(spec));
      check_tiled(Trial(spec));
    }
  }
}

TEST_CASE("a lone Gaussian of any width and slant on a lattice agrees with the reference") {
  const bool is_slow = device == Device::kCudaEmulated;
  Trial trial({.vertices = is_slow ? 700U : 9000U, .on_lattice = true});
  const double step = trial.problem.scales.length / std::sqrt(trial.problem.points.size());
  const Point origin = trial.problem.scales.origin;
  trial.field.plane = {trial.problem.scales.datum, {}};
  int turn = 0;
  for (const double width : {0.4, 0.8, 1.1, 2.0, 4.7, 4.9, 9.7, 20.0, 1e4}) {
    for (const double length : {1.0, 3.0, 40.0}) {
      const double angle = 37 * ++turn % 180;
      const Point center{5 * std::sin(turn), 4 * std::cos(2 * turn) - 1};
      trial.field.bumps = {
          {origin + center, 1, width * length * step, width * step, angle, 0, length > 1}};
      INFO(width, " by ", width * length, " steps at ", angle, " degrees");
      check_tiled(trial);
    }
  }
}

TEST_CASE("a lone table of any width and slant on a lattice agrees with the reference") {
  Trial trial({.vertices = device == Device::kCudaEmulated ? 700U : 6000U, .on_lattice = true});
  const double step = trial.problem.scales.length / std::sqrt(trial.problem.points.size());
  trial.field.plane = {trial.problem.scales.datum, {}};
  int turn = 0;
  for (const FieldShape& shape : unmixed_formulas()) {
    trial.problem.shape = shape;
    for (const double width : {0.7, 3.0, 13.0, 90.0}) {
      const double length = 1 + ++turn % 3;
      const Point center =
          trial.problem.scales.origin + Point{3 * std::sin(turn), 2 * std::cos(2 * turn)};
      trial.field.bumps = {
          {center, 1, width * length * step, width * step, 37.0 * turn, 0, length > 1}};
      INFO(width, " steps wide, with a reach of ", shape.stretch);
      check_tiled(trial);
    }
  }
}

TEST_CASE("a Gaussian beside a lattice has no gradient") {
  Trial trial({.bumps = 2, .on_lattice = true});
  const auto objective = make_objective(device, EngineKind::kTiled, trial.problem);
  for (const double away : {1e3, -1e30}) {
    trial.field.bumps[1].center.x = away;
    objective->set_field(trial.field);
    const Evaluation result = objective->evaluate();
    CHECK(std::abs(result.bumps[0].amplitude) > 0);
    CHECK(result.bumps[1].amplitude == 0);
  }
}

TEST_CASE("caustics on a lattice of several bundles of rays agree with the reference") {
  for (const TrialOptics optics : {TrialOptics::kUpright, TrialOptics::kLamp}) {
    check_tiled(Trial({.elliptical = true,
                       .vertices = 4500,
                       .caustic_gap = 8,
                       .optics = optics,
                       .on_lattice = true}));
  }
}

TEST_SUITE_END();

}  // namespace bumpfit::test
