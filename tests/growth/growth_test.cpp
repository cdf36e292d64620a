#include <doctest/doctest.h>
#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cmath>

#include "core/base/random.hpp"
#include "core/field/exact_heights.hpp"
#include "core/growth/pruning.hpp"
#include "core/io/config/spec_keys.hpp"
#include "core/objective/problem.hpp"
#include "core/setup/plan.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/device.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

/// About 1 in deviation, on [0, 39] x [0, 31].
double hills(double x, double y) {
  return 1.6 * std::sin(x / 6 + 1) * std::cos(y / 5) + 0.7 * std::sin((x + 2 * y) / 5) +
         2 * std::exp(-(std::pow(x - 28, 2) + std::pow(y - 9, 2)) / 12);
}

struct Fit {
  Design design;
  Solution solution;
  double rmse = 0;

  [[nodiscard]] const std::vector<Bump>& bumps() const { return solution.field.bumps; }
};

struct Terrain : Sandbox {
  Terrain() { write_heights("t.csv", 40, 32, hills); }

  Fit fit(const std::string& keys, int steps = 300,
          const std::string& loss = R"("target": "t.csv")") {
    Fit result{load(fmt::format(R"({{"losses": [{{"type": "height", {}}}], {}}})", loss, keys),
                    Purpose::kFit),
               {}};
    const Problem& problem = result.design.problem;
    Plan plan = result.design.plan;
    plan.steps = steps;
    result.solution = optimize(problem, result.design.start, plan,
                               *make_objective(device, EngineKind::kTiled, problem));
    result.rmse = HeightError(problem.height_target()->errors(
                                  exact_values(problem, result.solution.field).heights))
                      .rmse;
    return result;
  }
};

/// The worst error against hills() on a grid four times finer.
double worst_between_samples(const Fit& fit) {
  std::vector<Point> points;
  const Point origin = fit.design.problem.scales.origin;
  for (int y = 0; y <= 4 * 31; ++y) {
    for (int x = 0; x <= 4 * 39; ++x) points.push_back(Point{x / 4.0, y / 4.0} - origin);
  }
  const auto heights = exact_heights(fit.design.problem.shape, fit.solution.field, origin, points);
  double worst = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point p = points[i] + origin;
    worst = strict_max(worst, std::abs(heights[i] - hills(p.x, p.y)));
  }
  return worst;
}

}  // namespace

TEST_CASE_FIXTURE(Terrain, "growth beats an even array, in exactly the steps asked" *
                               doctest::test_suite("device")) {
  const Fit grown = fit(R"("grow": {"count": 12, "shape": "elliptical"})");
  CHECK(grown.bumps().size() == 12);
  CHECK(grown.solution.steps == 300);
  CHECK(grown.solution.history.size() == 301);
  CHECK(grown.solution.stop_reason == StopReason::kSteps);
  CHECK(grown.rmse < 0.2);
  CHECK(grown.rmse <
        0.7 *
            fit(R"("grow": {"count": 12, "layout": "grid"}, "optimizer": {"polish": false})").rmse);
}

TEST_CASE_FIXTURE(Terrain, "the polish goes deeper than Adam, and keeps what is fixed or bounded" *
                               doctest::test_suite("device")) {
  const std::string keys = R"("grow": {"count": 12, "layout": "hex", "shape": "elliptical"},
      "bumps": [{"center": [9, 9], "radius": 3, "fixed": ["center", "radius"]}],
      "field": {"tilt": [0.01, 0], "fixed": ["tilt"], "bounds": {"radius": [2, 7], "amplitude": [-3, 3]}})";
  const Fit polished = fit(keys, 200);
  CHECK(polished.rmse < 0.95 * fit(keys + R"(, "optimizer": {"polish": false})", 200).rmse);
  CHECK(polished.bumps()[0].center == Point{9, 9});
  CHECK(polished.bumps()[0].radius_u == 3);
  CHECK(polished.solution.field.plane.tilt == Point{0.01, 0});
  for (const Bump& bump : polished.bumps()) {
    CHECK(std::abs(bump.amplitude) <= 3);
    CHECK(strict_min(bump.radius_u, bump.radius_v) >= 2);
    CHECK(strict_max(bump.radius_u, bump.radius_v) <= 7);
  }
}

TEST_CASE_FIXTURE(Terrain, "growth works for every profile and reduction") {
  for (const auto& [name, id] : kProfileNames) {
    const std::string profile = id == kProfileId<Tabulated> ? R"({"table": [-2, -1.4, -0.4, 0]})"
                                                            : fmt::format("\"{}\"", name);
    for (const auto& entry : kReduceNames) {
      INFO(profile, " ", entry.first);
      const Fit grown =
          fit(fmt::format(R"("grow": {{"count": 30}}, "field": {{"profile": {}, "reduce": "{}"}})",
                          profile, entry.first));
      CHECK(grown.bumps().size() >= 29);
      CHECK(grown.rmse < 0.25);
      for (const Bump& bump : grown.bumps()) CHECK(bump.radius_u == bump.radius_v);
    }
  }
}

TEST_CASE_FIXTURE(Terrain, "growth works under every norm, and under the field's start values") {
  for (const std::string norm : {"l1", "huber"}) {
    CHECK(
        fit(R"("grow": {"count": 30})", 300, R"("target": "t.csv", "norm": ")" + norm + "\"").rmse <
        0.25);
  }
  const Fit even = fit(R"("grow": {"count": 9}, "bumps": [{"center": [3, 3], "radius": 2}],
      "field": {"amplitude": 0.8, "radius": [5, 3], "fixed": ["amplitude", "radius", "center"], "bounds": {"center": [[2, 2], [30, 20]]}})");
  REQUIRE(even.bumps().size() == 9);
  CHECK(even.bumps()[0].center == Point{3, 3});
  for (const Bump& bump : std::span(even.bumps()).subspan(1)) {
    CHECK(bump.amplitude == 0.8);
    CHECK(Point{bump.radius_u, bump.radius_v} == Point{5, 3});
    CHECK(bump.center.x <= 30);
    CHECK(bump.center.y <= 20);
  }
}

TEST_CASE_FIXTURE(Terrain, "a seed fixes every bit, on any number of threads" *
                               doctest::skip(kIsSanitized)) {
  const auto run = [&](int threads, int seed) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute([&] {
      return fit(fmt::format(
                     R"("grow": {{"count": 300, "shape": "elliptical"}}, "optimizer": {{"seed": {}}})",
                     seed),
                 40)
          .solution.field;
    });
  };
  CHECK(run(1, 5) == run(3, 5));
  CHECK(run(1, 5) != run(1, 6));
}

TEST_CASE_FIXTURE(Terrain, "grown bumps hide no spikes, in noise, holes or uneven clouds") {
  Random random(3);
  std::string cloud;
  for (int i = 0; i < 1500; ++i) {
    const Point p{39 * std::pow(random.uniform(), 1.7), random.uniform(0, 31)};
    if (length(p - Point{15, 18}) < 3) continue;
    cloud += fmt::format("v {} {} {}\n", p.x, p.y, hills(p.x, p.y) + random.uniform(-0.05, 0.05));
  }
  write("cloud.obj", cloud + fmt::format("v 0 0 {}\nv 39 31 {}\n", hills(0, 0), hills(39, 31)));
  const std::string keys = R"("grow": {"count": 60, "shape": "elliptical"})";
  CHECK(worst_between_samples(fit(keys, 600, R"("target": "cloud.obj")")) < 0.6);
  write_heights("t.csv", 40, 32, [&](double x, double y) {
    return std::hypot(x - 15, y - 18) < 3 ? NAN : hills(x, y) + random.uniform(-0.05, 0.05);
  });
  const Fit holed = fit(keys, 600);
  CHECK(worst_between_samples(holed) < 0.3);
  for (const Bump& bump : holed.bumps()) CHECK(std::abs(bump.amplitude) < 1.5 * 6.5);
}

TEST_CASE_FIXTURE(Terrain,
                  "the least useful bump is a twin under sum, and a buried one under max") {
  for (const std::string reduce : {"sum", "max"}) {
    const Design design =
        load(R"({"grow": {"count": 9}, "losses": [{"type": "height", "target": "t.csv"}], "bumps": [
        {"center": [30, 8], "amplitude": 0.4, "radius": 3}, {"center": [10, 20], "amplitude": 3, "radius": 4},
        {"center": [10.2, 20], "amplitude": 1, "radius": 3.9}], "field": {"reduce": ")" +
                 reduce + "\"}}",
             Purpose::kFit);

    Sensitivity sensitivity(design.problem, design.plan.growth.value());
    sensitivity.set_stiffness(design.problem.stiffness({}));
    CHECK(least_useful(sensitivity, design.start, all_indices(design.start.bumps.size()), 1, {}) ==
          std::vector<Index>{2});
  }
}

TEST_CASE("the scale space gives a proxy's sum over scattered points") {
  Random random(1);
  std::vector<Point> points;
  std::vector<float> values;
  for (int i = 0; i < 4000; ++i) {
    points.push_back({random.uniform(-20, 20), random.uniform(-15, 15)});
    values.push_back(static_cast<float>(1 + hills(points.back().x, points.back().y)));
  }
  const ScaleSpace space(points, values, bounding_box(points), 0.5);
  for (const Proxy& proxy :
       {Proxy{{3, -2}, 0.9, 0.9}, Proxy{{-18, 13}, 9, 2, {0.6, -0.8}}, Proxy{{0, 0}, 30, 12}}) {
    double sum = 0;
    double size = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Point d = points[i] - proxy.center;
      const double term = values[i] * bell(std::pow(dot(d, proxy.along) / proxy.sigma_u, 2) +
                                           std::pow(cross(proxy.along, d) / proxy.sigma_v, 2));
      sum += term;
      size += std::abs(term);
    }
    CHECK(std::abs(space.against(proxy) - sum) < 0.005 * size);
  }
}

TEST_CASE_FIXTURE(Terrain, "a proxy's stiffness is its square's mean, inside and at the rim") {
  write_heights("t.csv", 120, 100, hills);
  const Design design = fit(R"("grow": {"count": 400})", 0).design;
  Sensitivity sensitivity(design.problem, design.plan.growth.value());
  sensitivity.set_stiffness({.height = 1});
  for (const Point center : {Point{0, 0}, Point{-57, 46}}) {
    double sum = 0;
    for (const Point p : design.problem.points)
      sum += bell(2 * (std::pow((p.x - center.x) / 6, 2) + std::pow((p.y - center.y) / 4, 2)));
    CHECK(sensitivity.stiffness_to({center, 6, 4}) / (sum / 12000) ==
          doctest::Approx(1).epsilon(0.005));
  }
}

TEST_CASE_FIXTURE(Terrain, "a growth under a tolerance ends exactly, and resumes to the same bits" *
                               doctest::skip(kIsSanitized)) {
  // Three bumps fit the first terrain to rounding, and leave much of the second.
  for (const double roughness : {0.0, 0.3}) {
    write_heights("t.csv", 710, 710, [&](double x, double y) {
      const auto hill = [&](double at, double sigma) {
        return bell((std::pow(x - at, 2) + std::pow(y - at, 2)) / (sigma * sigma));
      };
      return hill(150, 30) + 2 * hill(350, 50) - hill(560, 40) +
             roughness * std::sin(x / 9) * std::sin(y / 7);
    });
    const Design design = load(
        R"({"grow": {"count": 3}, "optimizer": {"steps": 240}, "losses": [{"type": "height", "target": "t.csv"}]})",
        Purpose::kFit);
    std::optional<Checkpoint> rough;
    std::optional<Checkpoint> last;
    const auto on_step = [&](const StepSummary& step) {
      last = step.checkpoint();
      if (last.value().form.tolerance > 0) rough = last;
      return true;
    };
    const Result whole = solve(design, {Device::kCpu}, notes, {{}, on_step, true});
    CHECK(whole.steps == 240);
    CHECK(rough.value().state.progress.step == 220);
    if (roughness > 0) CHECK(rough.value().form.feature_size > 0);
    CHECK(last.value().form.tolerance == 0);
    CHECK(whole.losses[0].error.value().rmse < 1e-5 + 0.501 * roughness);
    SolveOptions options{Device::kCpu};
    options.resume_from = rough;
    CHECK(solve(design, options, notes).field == whole.field);
  }
}

TEST_CASE_FIXTURE(Terrain, "a growth of tables under a tolerance resumes to the same bits") {
  write_heights("t.csv", 150, 140, [](double x, double y) { return hills(x / 4, y / 4); });
  const Design design =
      load(R"({"field": {"profile": {"table": [1, 0.7, 0.2, 0]}}, "grow": {"count": 20},
      "optimizer": {"steps": 160}, "losses": [{"type": "height", "target": "t.csv"}]})",
           Purpose::kFit);
  std::vector<Checkpoint> kept;
  const auto on_step = [&](const StepSummary& step) {
    if (step.step % 50 == 0) kept.push_back(step.checkpoint().value());
    return true;
  };
  const Result whole = solve(design, {Device::kCpu}, notes, {{}, on_step, true});
  CHECK(whole.losses[0].error.value().rmse < 0.2);
  REQUIRE(kept.size() == 3);
  for (const Checkpoint& from : kept) {
    CHECK(from.form.tolerance > 0);
    SolveOptions options{Device::kCpu};
    options.resume_from = from;
    CHECK(solve(design, options, notes).field == whole.field);
  }
}

TEST_CASE_FIXTURE(Terrain, "a decimated fit is close to the whole one, and leaves holes alone") {
  for (const bool has_hole : {false, true}) {
    // The ripple would alias to a constant.
    write_heights("t.csv", 201, 160, [&](double x, double y) {
      const double window = bell((std::pow(x - 100, 2) + std::pow(y - 80, 2)) / 900);
      return has_hole && x == 7 && y == 9 ? NAN
                                          : window * (hills(x / 3, y / 3) + std::cos(kPi * x));
    });
    const Design design = load(R"({"bumps": [{"center": [90, 70], "amplitude": 1, "radius": 9},
        {"center": [120, 85], "amplitude": -1, "radius": 3}], "losses": [{"type": "height", "target": "t.csv"}]})",
                               Purpose::kFit);
    const auto objective = make_objective(Device::kCpu, EngineKind::kTiled, design.problem);
    objective->set_field(design.start);
    objective->set_form({.tolerance = 1e-9});
    const Evaluation whole = objective->evaluate();
    objective->set_form({.feature_size = 2, .tolerance = 1e-9});
    const Evaluation decimated = objective->evaluate();
    CHECK((decimated.losses == whole.losses) == has_hole);
    CHECK(std::abs(decimated.losses[0] / whole.losses[0] - 1) < 0.03);
    const auto pulls = [](const Evaluation& at) {
      return mapped(at.bumps, &BumpGradient::amplitude);
    };
    CHECK(relative_gap(pulls(decimated), pulls(whole)) < 0.03);
  }
}

TEST_CASE_FIXTURE(Terrain, "until_rmse stops at about the fewest bumps that reach it") {
  const Fit enough = fit(R"("grow": {"count": 1000, "until_rmse": 0.1})", 2000);
  CHECK(enough.solution.stop_reason == StopReason::kRmse);
  CHECK(enough.rmse <= 0.1);
  CHECK(fit(fmt::format(R"("grow": {{"count": {}}})", enough.bumps().size() * 3 / 4), 2000).rmse >
        0.1);

  const Fit capped = fit(R"("grow": {"count": 5, "until_rmse": 0.1})");
  CHECK(capped.solution.stop_reason == StopReason::kCount);
  CHECK(capped.bumps().size() == 5);
  CHECK(fit(R"("grow": {"count": 50, "until_rmse": 5})").bumps().empty());
  CHECK(fit(R"("grow": {"count": 1000, "until_rmse": 0.1})", 0).solution.stop_reason !=
        StopReason::kSteps);
}

TEST_CASE_FIXTURE(Terrain, "a plateau ends growth where the noise begins") {
  Random random(2);
  write_heights("t.csv", 40, 32,
                [&](double x, double y) { return hills(x, y) + random.uniform(-1, 1); });
  const Fit grown = fit(R"("grow": {"count": 1000, "plateau": 0.2})", 1000);
  CHECK(grown.solution.stop_reason == StopReason::kPlateau);
  CHECK(grown.bumps().size() < 100);
}

TEST_CASE_FIXTURE(Terrain, "layouts are even, keep to the mesh, and leave room for given bumps") {
  std::string ring;
  for (int i = 0; i < 41 * 41; ++i) {
    const int row = i / 41;
    if (std::hypot(i % 41 - 20, row - 20) > 8) ring += fmt::format("v {} {} 0\n", i % 41, row);
  }
  write("ring.obj", ring);
  for (const std::string layout : {"grid", "hex", "poisson"}) {
    const Design design =
        load(R"({"losses": [{"type": "height", "target": "ring.obj"}], "bumps": [[5, 5]],
        "grow": {"count": 50, "layout": ")" +
                 layout + "\"}}",
             Purpose::kFit);
    INFO(layout);
    const std::vector<Bump>& bumps = design.start.bumps;
    REQUIRE(bumps.size() == 50);
    CHECK(bumps[0].center == Point{5, 5});
    double closest = kInfinity;
    for (std::size_t i = 1; i < bumps.size(); ++i) {
      CHECK(length(bumps[i].center - Point{20, 20}) > 6.5);
      for (std::size_t j = 1; j < i; ++j)
        closest = strict_min(closest, length(bumps[i].center - bumps[j].center));
    }
    CHECK(closest > (layout == "poisson" ? 3.3 : 4.5));
  }
}

TEST_CASE_FIXTURE(Terrain, "growth reaches the same error in any unit and at any origin" *
                               doctest::skip(kIsSanitized)) {
  Random random(4);
  write_heights("t.csv", 64, 64,
                [&](double x, double y) { return hills(x, y) + random.uniform(-0.3, 0.3); });
  const std::string keys = R"("grow": {"count": 60, "shape": "elliptical"})";
  const double plain = fit(keys).rmse;
  CHECK(std::abs(fit(keys, 300, R"("target": "t.csv", "scale": 1e-6, "spacing": 1e-6)").rmse /
                     plain * 1e6 -
                 1) < 0.03);
  CHECK(
      std::abs(
          fit(keys, 300, R"("target": "t.csv", "offset": 2000, "origin": [500000, 5000000])").rmse /
              plain -
          1) < 0.03);
}

TEST_CASE("a constant target and more bumps than vertices end cleanly, and run again") {
  Sandbox box;
  box.write("c.json",
            R"({"grow": {"count": 500}, "losses": [{"type": "height", "target": "t.csv"}]})");
  for (const char* target : {"7,7,7\n7,7,7\n", "7,1,3\n2,9,4\n"}) {
    box.write("t.csv", target);
    const ProgramRun run =
        box.shell("bumpfit optimize c.json -o a && bumpfit optimize a/result.json -o b");
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK_CONTAINS(run.err, "growth stops at 6");
    CHECK(number_at(box.read_json("a/report.json"), "bumps") <= 6);
    CHECK(number_at(box.read_json("b/report.json"), "losses/0/rmse") < 1e-3);
  }
}

TEST_CASE_FIXTURE(Terrain, "growth that cannot be done is refused by key") {
  const auto refusal = [&](const std::string& keys) { return error_of([&] { fit(keys); }); };
  CHECK_CONTAINS(refusal(R"("grow": {"count": 0})"), "grow.count");
  CHECK_CONTAINS(refusal(R"("grow": {"count": 5, "shape": "eliptical"})"), "\"elliptical\"?");
  CHECK_CONTAINS(
      refusal(
          R"("grow": {"count": 5, "shape": "elliptical"}, "field": {"profile": "spherical_cap"})"),
      "grow.shape");
  CHECK_CONTAINS(refusal(R"("grow": {"count": 5, "shape": "round"}, "field": {"radius": [2, 3]})"),
                 "grow.shape");
  CHECK_CONTAINS(refusal(R"("grow": {"count": 5, "layout": "hex", "until_rmse": 1})"),
                 "grow.layout");
  CHECK_CONTAINS(refusal(R"("grow": {"count": 5, "plateau": 5})"), "grow.plateau");
  CHECK_CONTAINS(refusal(R"("grow": {"count": 5}, "optimizer": {"polish": 1})"), "true or false");
}

}  // namespace bumpfit::test
