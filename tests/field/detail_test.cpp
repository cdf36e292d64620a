// The field's detail: its formula, its gradient, its fit, and its way through files.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cmath>

#include "core/check/gradient_check.hpp"
#include "core/check/trial.hpp"
#include "core/field/detail_block.hpp"
#include "core/field/exact_heights.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/device.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

/// The cubic B-spline by its textbook definition, with its center at 0.
double cubic_bump(double t) {
  return (std::pow(std::max(2 - std::abs(t), 0.0), 3) -
          4 * std::pow(std::max(1 - std::abs(t), 0.0), 3)) /
         6;
}

double ripples(double x, double y) { return 5 + 0.1 * x + std::sin(0.6 * x) * std::cos(0.45 * y); }

struct RippleBox : Workshop {
  RippleBox() { write_heights("t.csv", 41, 31, ripples); }

  nlohmann::json fit(const std::string& keys = "", const std::string& more_losses = "") {
    return run("optimize", fmt::format(R"({{"field": {{"detail": {{"cells": 20}}}}, {}
        "losses": [{{"type": "height", "target": "t.csv"}}{}]}})",
                                       keys, more_losses));
  }
};

}  // namespace

TEST_CASE("the detail is a sum of B-splines, inside its box and beyond it") {
  FieldShape shape;
  shape.detail = {{{10, 20}, {16, 23}}, 4, 3};
  Field field;
  for (std::size_t i = 0; i < shape.detail.size(); ++i)
    field.detail.push_back(std::sin(static_cast<double>(i * i)));
  std::vector<Point> points(400);
  for (int k = 0; k < 400; ++k) points[k] = {std::fmod(0.618 * k, 18) - 9, 0.03 * k - 6};
  const Point origin{13, 21.5};
  const std::vector<double> heights = exact_heights(shape, field, origin, points);
  for (std::size_t k = 0; k < points.size(); ++k) {
    double sum = 0;
    for (int i = 0; i < 7 * 6; ++i) {
      const int row = i / 7;
      const Point from_center = points[k] + origin - Point{10 + 1.5 * (i % 7 - 1), 19.0 + row};
      sum += field.detail[i] * cubic_bump(from_center.x / 1.5) * cubic_bump(from_center.y);
    }
    CHECK(std::abs(heights[k] - sum) < 1e-12);
  }
}

TEST_CASE("a result holds its detail, which goes onto any mesh and goes on improving in place") {
  RippleBox box;
  const double first = number_at(box.fit(R"("optimizer": {"steps": 12},)"), "losses/0/rmse");
  CHECK(box.read_json("o/result.json")["field"]["detail"] ==
        nlohmann::json::parse(
            R"({"cells": [20, 15], "box": [[0, 0], [40, 30]], "file": "detail.npy"})"));
  CHECK(box.shell("mv o moved && bumpfit apply moved/result.json -o again && cmp moved/surface.obj "
                  "again/surface.obj")
            .status == 0);

  REQUIRE(box.shell("bumpfit optimize moved/result.json --steps 150 -o moved").status == 0);
  CHECK(number_at(box.read_json("moved/report.json"), "losses/0/rmse") < 0.2 * first);
  box.write_sheet("part.obj", 23, 17, [](double u, double v) {
    return Vec3{3 + 30 * u + 4 * v, 2 + 25 * v, 0};
  });
  REQUIRE(box.shell("bumpfit apply moved/result.json --mesh part.obj -o part").status == 0);
  for (const Vec3& p : read_obj(box.path("part/surface.obj")).positions)
    CHECK(std::abs(p[2] - ripples(p[0], p[1])) < 0.02);

  const auto message = [&](const std::string& command) {
    return box.shell("bumpfit " + command).err;
  };
  CHECK_CONTAINS(message("apply moved/result.json --set field.detail.cells=10"),
                 "has 23 x 18 amplitudes");
  const std::string wider =
      " moved/result.json --set mesh.grid.size=[60,30] --set losses.0.spacing=1";
  CHECK_CONTAINS(message("apply" + wider), "field.detail.box: the mesh reaches beyond it");
  CHECK_CONTAINS(message("optimize" + wider), "to fit it afresh");
}

TEST_CASE("the detail fits what free bumps leave, and keeps to a limit") {
  RippleBox box;
  const nlohmann::json mixed = box.fit(R"("grow": {"count": 3}, "optimizer": {"steps": 300},)");
  CHECK(mixed["bumps"] == 3);
  CHECK(mixed["steps"] == 300);
  CHECK(number_at(mixed, "losses/0/rmse") < 0.02);
  const nlohmann::json held = box.fit("", R"(, {"type": "slope", "max": 20})");
  CHECK(number_at(held, "losses/1/measured") <= 20.4);
  CHECK(number_at(held, "losses/1/measured") > 19);
  CHECK(number_at(held, "losses/0/rmse") < 0.25);
}

TEST_CASE("the detail keeps the mean height, unless a loss sees the offset") {
  Problem problem;
  problem.losses.resize(2);
  problem.losses[0].hints.keeps_mean = true;
  CHECK(problem.keeps_mean());
  problem.losses[1].hints.offset = 0;
  CHECK_FALSE(problem.keeps_mean());
}

TEST_CASE("measured metrics follow a stiffness that differs from place to place") {
  const DetailLattice lattice{{{0, 0}, {1, 1}}, 40, 40};
  const DetailLevel finest = detail_levels(lattice)[0];
  const std::size_t rows = finest.end() / DetailBlock::kSize;
  const std::size_t middle = finest.place(0, 10);
  DetailBlock::Metric unit;
  unit.diagonal.at.fill(1);
  const auto metric_at = [&](float stiff, int y) {
    const auto metrics = measured_metrics(
        lattice, std::vector(rows, unit), 1, [&](const std::vector<DetailBlock::Row>& shake) {
          return by_index(finest.end(), [&](std::size_t i) {
            return 1e-3F + (i < middle ? stiff : 2) * shake[i / 16].at[i % 16];
          });
        });
    return metrics[finest.place(20, y) / 16].diagonal.at[finest.place(20, y) % 16];
  };
  CHECK(std::abs(metric_at(4, 4) * 4 - 1) < 0.1);
  CHECK(std::abs(metric_at(4, 30) * 2 - 1) < 0.1);
  CHECK(metric_at(0, 4) < 20);
  CHECK(metric_at(1e6, 4) > 0.1);
  CHECK(metric_at(NAN, 30) == 1);
}

TEST_SUITE_BEGIN("device");

TEST_CASE("the detail agrees with the reference and with finite differences, in every form") {
  for (const TrialSpec& spec :
       {TrialSpec{.detail = 1}, TrialSpec{.smoothness = true, .detail = 19},
        TrialSpec{.detail = 5, .on_lattice = true}, TrialSpec{.detail = 61, .on_lattice = true},
        TrialSpec{.bumps = 3, .caustic_gap = 5, .detail = 16},
        TrialSpec{.bumps = 3, .caustic_gap = 9, .optics = TrialOptics::kLamp, .detail = 8}}) {
    INFO(describe(spec));
    const Trial trial(spec);
    for_each_engine([&](EngineKind engine) {
      const bool is_float = engine == EngineKind::kTiled;
      const auto tested = make_objective(device, engine, trial.problem);
      const Discrepancy gap = compare(*tested, *reference_for(trial.problem), trial.field);
      const Discrepancy& tolerance = is_float ? kFloatTolerance : kDoubleTolerance;
      CHECK(gap.heights < tolerance.heights);
      CHECK(gap.losses < tolerance.losses);
      CHECK(gap.gradient < tolerance.gradient);
      const std::vector<KindCheck> checks =
          check_gradients(trial.problem, trial.field, *tested, {is_float ? 1e-3 : 1e-5, 1});
      CHECK(checks.back().kind == kDetail);
      for (const KindCheck& check : checks) CHECK(check.error < (is_float ? 1e-3 : 1e-5));
    });
  }
}

TEST_CASE("the gradient check catches a wrong derivative of one amplitude") {
  const Trial trial({.bumps = 1, .detail = 9});
  const auto objective = make_objective(device, EngineKind::kTiled, trial.problem);
  const auto wrong = [&](const Field& field) {
    objective->set_field(field);
    Evaluation result = objective->evaluate();
    *std::ranges::max_element(result.detail) *= 1.1;
    return result;
  };
  for (const KindCheck& check : check_gradients(trial.problem, trial.field, wrong, {}))
    CHECK((check.error > 1e-3) == (check.kind == kDetail));
}

TEST_CASE("a step on the pyramid changes the loss as the corrected amplitudes do") {
  for (const auto& [level, on_lattice] : {std::pair{0, false}, {2, false}, {1, true}, {3, true}}) {
    const Trial trial({.bumps = 2, .detail = on_lattice ? 27 : 13, .on_lattice = on_lattice});
    const auto objective = make_objective(device, EngineKind::kTiled, trial.problem);
    const auto optimizer = objective->make_detail_optimizer(level);
    optimizer->start({trial.field}, {0, 12, 0, Method::kLbfgs});
    const double first = optimizer->advance(12)[0];
    const double last = optimizer->conclude()[0];
    CHECK(last < 0.3 * first);
    const Field field = optimizer->save(false).present(trial.problem);
    CHECK(std::abs(exact_values(trial.problem, field).losses[0] / last - 1) < 1e-4);
  }
}

TEST_CASE("the thread count changes no bit of a lens with detail") {
  Workshop shop;
  shop.write_picture("f.png", 32, 32, letter_f);
  const int cells = device == Device::kCudaEmulated ? 16 : 96;
  const Design design = shop.load(
      fmt::format(
          R"({{"mesh": {{"grid": {{"size": 20, "vertices": [{0}, {0}]}}}}, "field": {{"detail": {{"cells": {1}}}}},
          "optimizer": {{"steps": 8}}, "losses": [{{"type": "caustic", "target": "f.png", "resolution": {1}, "distance": 80}}]}})",
          2 * cells + 1, cells),
      Purpose::kFit);
  std::vector<Field> fields;
  for (const int threads : {1, 5}) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena(threads).execute(
        [&] { fields.push_back(solve(design, {device}, shop.notes).field); });
  }
  CHECK(fields[0] == fields[1]);
  CHECK(fields[0] != design.start);
}

TEST_SUITE_END();

}  // namespace bumpfit::test
