#include <doctest/doctest.h>
#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cmath>
#include <numeric>

#include "core/check/trial.hpp"
#include "core/losses/height/loss.hpp"
#include "core/objective/problem.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/device.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/plain_field.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

Solution fit(const Problem& problem, const Field& start, int steps, double rate = 0.02,
             EngineKind engine = EngineKind::kTiled) {
  Plan plan;
  plan.learning_rate = rate;
  plan.steps = steps;
  return optimize(problem, start, plan, *make_objective(device, engine, problem));
}

/// Three overlapping bumps become the trial's target, and its field a start near them.
Field plant(Trial& trial, const TrialSpec& spec) {
  Problem& problem = trial.problem;
  const Point middle = problem.scales.origin;
  const double size = 1.4 / problem.shape.half_width();
  const double sign = spec.reduce == Reduce::kMin ? -1 : 1;
  Field planted{{{middle + Point{-2, -2}, 0.8 * sign, size, size},
                 {middle + Point{2, -1}, 0.6 * sign, size, size},
                 {middle + Point{-0.5, 2.5}, 0.7 * sign, size, size}},
                trial.field.plane};
  for (Bump& bump : planted.bumps) {
    if (!spec.elliptical) continue;
    bump = {bump.center, bump.amplitude, size, 0.6 * size, 35, 0, true};
  }
  HeightTarget target = *problem.height_target();
  for (std::size_t i = 0; i < problem.points.size(); ++i) {
    const double height = plain_height(problem.shape, planted, middle, problem.points[i] + middle);
    target.target[i] = (height - problem.scales.datum) / problem.scales.height;
  }
  const auto loss = std::make_shared<HeightLoss>(target);
  problem.losses[0].loss = loss;
  problem.losses[0].heights = &loss->target();
  trial.field = planted;
  trial.field.plane.offset += 0.05;
  for (Bump& bump : trial.field.bumps) {
    bump.center = bump.center + Point{0.25, -0.2};
    bump.amplitude *= 0.8;
    bump.radius_u *= 1.15;
    bump.radius_v *= 1.15;
    if (bump.elliptical) bump.angle += 12;
  }
  return planted;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("planted bumps are recovered from a nearby start" * doctest::skip(kIsSanitized)) {
  for (TrialSpec spec : field_trials()) {
    INFO(describe(spec));
    spec.vertices = 500;
    Trial trial(spec);
    const Field planted = plant(trial, spec);
    const Field found = fit(trial.problem, trial.field, 300).field;
    for (std::size_t i = 0; i < planted.bumps.size(); ++i) {
      const Bump& truth = planted.bumps[i];
      CHECK(length(found.bumps[i].center - truth.center) < 0.005);
      CHECK(std::abs(found.bumps[i].amplitude / truth.amplitude - 1) < 0.01);
      CHECK(std::abs(found.bumps[i].radius_u / truth.radius_u - 1) < 0.01);
      CHECK(std::abs(found.bumps[i].radius_v / truth.radius_v - 1) < 0.01);
      CHECK(std::abs(found.bumps[i].angle - truth.angle) < 0.5);
    }
  }
}

TEST_CASE("both engines take the course of the reference") {
  const Trial trial({.elliptical = true, .smoothness = true});
  Plan plan;
  plan.steps = 20;
  const Solution truth = optimize(trial.problem, trial.field, plan, *reference_for(trial.problem));
  CHECK(truth.history[40] < 0.8 * truth.history[0]);
  for_each_engine([&](EngineKind engine) {
    if (is_reference(engine)) return;
    const Solution run = fit(trial.problem, trial.field, 20, 0.02, engine);
    REQUIRE(run.history.size() == 21 * 2);
    for (std::size_t i = 0; i < run.history.size(); ++i)
      CHECK(std::abs(run.history[i] / truth.history[i] - 1) < 1e-3);
  });
}

TEST_CASE("the thread count changes no bit") {
  for (const bool smoothness : {false, true}) {
    const Trial trial({.reduce = smoothness ? Reduce::kMax : Reduce::kSum,
                       .elliptical = true,
                       .vertices = device == Device::kCudaEmulated ? 1000U : 30000U,
                       .bumps = 300,
                       .smoothness = smoothness});
    std::vector<Solution> runs;
    for (const int threads : {1, 2, 7}) {
      const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
      tbb::task_arena(threads).execute([&] { runs.push_back(fit(trial.problem, trial.field, 4)); });
      CHECK(runs.back().field == runs.front().field);
      CHECK(runs.back().history == runs.front().history);
    }
    CHECK(runs.front().field != trial.field);
  }
}

TEST_CASE("a saved state goes on to the same bits") {
  const Trial trial({.elliptical = true});
  const Schedule schedule{0.02, 12};
  const auto one = make_objective(device, EngineKind::kTiled, trial.problem);
  const auto first = one->make_optimizer();
  first->start({trial.field}, schedule);
  first->advance(5);
  const auto other = make_objective(device, EngineKind::kTiled, trial.problem);
  const auto second = other->make_optimizer();
  second->start(first->save(true), schedule);
  CHECK(first->advance(7) == second->advance(7));
  CHECK(first->save(false).field == second->save(false).field);
}

TEST_CASE("fixed parameters keep their bits, and all others move") {
  for (const Kind kind : {kCenter, kAmplitude, kRadius, kAngle, kOffset, kTilt}) {
    Trial trial({.elliptical = true});
    trial.field.plane.fixed = trial.field.bumps[0].fixed = kind;
    const Field end = fit(trial.problem, trial.field, 10).field;
    const Bump& before = trial.field.bumps[0];
    CHECK((end.bumps[0].center == before.center) == (kind == kCenter));
    CHECK((end.bumps[0].amplitude == before.amplitude) == (kind == kAmplitude));
    CHECK((end.bumps[0].radius_v == before.radius_v) == (kind == kRadius));
    CHECK((end.bumps[0].angle == before.angle) == (kind == kAngle));
    CHECK((end.plane.offset == trial.field.plane.offset) == (kind == kOffset));
    CHECK((end.plane.tilt == trial.field.plane.tilt) == (kind == kTilt));
    CHECK(end.bumps[2].radius_u == end.bumps[2].radius_v);
    // A NaN differs from its start too, and must not count as a move.
    CHECK(is_computable(end.bumps[0]));
    CHECK(std::isfinite(end.plane.offset + length(end.plane.tilt)));
  }
}

TEST_CASE("bounds hold for the parameters themselves") {
  Trial trial({.elliptical = true, .vertices = 300});
  Bounds& bounds = trial.problem.bounds = {{4998, 5002}, {-302, -298}, {-0.1, 0.1}, {1, 2}, {}};
  for (Bump& bump : trial.field.bumps) bump = constrained(bump, trial.problem.rules());
  for (const Bump& bump : fit(trial.problem, trial.field, 60).field.bumps) {
    CHECK(bounds.x.clamp(bump.center.x) == bump.center.x);
    CHECK(bounds.y.clamp(bump.center.y) == bump.center.y);
    CHECK(std::abs(bump.amplitude) <= 0.1);
    CHECK(strict_min(bump.radius_u, bump.radius_v) >= 1);
    CHECK(strict_max(bump.radius_u, bump.radius_v) <= 2);
  }
}

TEST_CASE("a cap that is asked to be a spire stops at a hemisphere") {
  Sandbox box;
  box.write_heights("t.csv", 21, 21,
                    [](double x, double y) { return std::hypot(x - 10, y - 10) < 3 ? 40 : 0; });
  const Design design =
      box.load(R"({"field": {"profile": "spherical_cap", "bounds": {"radius": [1, 3.5]}},
      "bumps": [[10.2, 10]], "losses": [{"type": "height", "target": "t.csv"}]})",
               Purpose::kFit);
  const Bump cap = fit(design.problem, design.start, 50).field.bumps[0];
  CHECK(cap.amplitude > 3);
  CHECK(cap.amplitude <= cap.radius_u);
}

TEST_CASE("a run that stops being finite keeps its best finite state") {
  const Trial trial({});
  const Solution run = fit(trial.problem, trial.field, 50, 1e30);
  CHECK(run.stop_reason == StopReason::kNotFinite);
  CHECK(run.steps < 50);
  CHECK(run.field == trial.field);
  for (const double loss : run.history) CHECK(std::isfinite(loss));
}

TEST_CASE("the best state is returned, not the last") {
  const Trial trial({.vertices = 300});
  const Solution run = fit(trial.problem, trial.field, 6, 8);
  const double best =
      std::accumulate(run.history.begin(), run.history.end(), kInfinity, strict_min);
  REQUIRE(best < run.history.back());
  CHECK(std::abs(exact_values(trial.problem, run.field).losses[0] / best - 1) < 1e-4);
}

TEST_CASE("a job takes the same course in any unit and at any origin") {
  Sandbox box;
  box.write_heights("t.csv", 24, 20,
                    [](double x, double y) { return std::sin(x / 4) * std::cos(y / 3) + x / 9; });
  const auto course = [&](double unit, Point origin) {
    const Design design = box.load(
        fmt::format(
            R"({{"bumps": [[{}, {}], [{}, {}]], "losses": [{{"type": "smoothness"}}, {{"type": "height", "target": "t.csv",
            "scale": {}, "offset": {}, "spacing": {}, "origin": [{}, {}]}}]}})",
            origin.x + 6.2 * unit, origin.y + 3.1 * unit, origin.x + 17.3 * unit,
            origin.y + 11.4 * unit, unit, origin.x, unit, origin.x, origin.y),
        Purpose::kFit);
    return fit(design.problem, design.start, 40).history;
  };
  const std::vector<double> plain = course(1, {});
  CHECK(plain.back() < 0.9 * plain[1]);
  for (const auto& other : {course(1e-6, {}), course(1000, {}), course(1, {5e5, 5e6})}) {
    for (std::size_t i = 0; i < plain.size(); ++i) CHECK(std::abs(other[i] / plain[i] - 1) < 1e-3);
  }
}

TEST_SUITE_END();

}  // namespace bumpfit::test
