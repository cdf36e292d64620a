// Whole jobs from arrays to a mesh. The names of their inputs are those of no file.
#include <doctest/doctest.h>

#include <cmath>

#include "core/check/gradient_check.hpp"
#include "core/inspect/verify.hpp"
#include "core/io/config/read_config.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/device.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

Spec spec_of(const char* config) { return parse_config(Document(nlohmann::json::parse(config))); }

double mound(double x, double y) {
  return 2 + 3 * std::exp(-(std::pow(x - 9, 2) + std::pow(y - 6, 2)) / 18);
}

Spec hill_spec() {
  Spec spec = spec_of(R"({"bumps": [[10, 7]], "optimizer": {"steps": 250, "polish": true},
                          "losses": [{"type": "height", "target": "the hill"}]})");
  Raster heights{20, 16, {}};
  for (int y = 15; y >= 0; --y) {
    for (int x = 0; x < 20; ++x) heights.values.push_back(mound(x, y));
  }
  spec.losses[0].target.data = heights;
  return spec;
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("a height fit goes from an array to a mesh in memory") {
  Notes notes;
  const Design design = prepare(hill_spec(), Purpose::kFit, notes);
  const Result result = solve(design, {device}, notes);
  const Mesh mesh = displace(design, result.field);
  REQUIRE(mesh.positions.size() == 20 * 16);
  CHECK(mesh.face_count() == 2 * 19 * 15);
  for (const Vec3& p : mesh.positions) CHECK(std::abs(p[2] - mound(p[0], p[1])) < 0.01);
  CHECK(displace(design, result).positions == mesh.positions);
  CHECK(solve(design, {device}, notes).field == result.field);
}

TEST_CASE("a caustic goes from a picture and a mesh to a lens in memory") {
  Spec spec = spec_of(R"({"mesh": {"file": "the plate"}, "grow": {"count": 12},
      "optimizer": {"steps": 100},
      "losses": [{"type": "caustic", "target": "the ramp", "resolution": 8, "distance": 60}]})");
  spec.mesh.file.data = make_grid({{20, 20}, {}, 25, 25}, Axis::kZ);
  Pixels ramp{8, 8, 1, 255, {}};
  for (int i = 0; i < 64; ++i)
    ramp.samples.push_back(static_cast<std::uint16_t>(120 + 15 * (i % 8)));
  spec.losses[0].target.data = ramp;
  Notes notes;
  const Design design = prepare(spec, Purpose::kFit, notes);
  const auto error_of_field = [&](const Field& field) {
    const Surface top = surface_of(displace(design, field), Axis::kZ);
    return score_of(verify(design, top, {}, notes).losses[0], "relative_error");
  };
  CHECK(error_of_field(design.start) > 0.3);
  CHECK(error_of_field(solve(design, {device}, notes).field) < 0.08);
}

TEST_CASE("a caller's own loss, in its own units, grows the hill") {
  Spec spec =
      spec_of(R"({"mesh": {"grid": {"size": [19, 15], "vertices": [20, 16]}}, "grow": {"count": 1},
      "optimizer": {"steps": 200}, "losses": [{"type": "custom"}]})");
  const std::vector<Vec3> grid = make_grid(*spec.mesh.grid, Axis::kZ).positions;
  spec.losses[0].function = [&](std::span<const double> heights, std::span<double> gradient) {
    double sum = 0;
    for (std::size_t i = 0; i < grid.size(); ++i) {
      const double error = heights[i] - mound(grid[i][0], grid[i][1]);
      sum += 1000 * error * error;
      gradient[i] = 2000 * error;
    }
    return sum;
  };
  Notes notes;
  const Design design = prepare(spec, Purpose::kFit, notes);
  const auto objective = make_objective(device, EngineKind::kTiled, design.problem);
  for (const KindCheck& kind :
       check_gradients(design.problem, {{{{8, 5}, 2, 3, 3}}, {}}, *objective, {}))
    CHECK(kind.error < 1e-3);
  for (const Vec3& p : displace(design, solve(design, {device}, notes)).positions)
    CHECK(std::abs(p[2] - mound(p[0], p[1])) < 0.01);
  CHECK(notes.warnings.empty());
}

TEST_CASE("an observer sees the losses and the field, and can stop the run") {
  Notes notes;
  const Design design = prepare(hill_spec(), Purpose::kFit, notes);
  std::vector<Device> starts;
  std::vector<int> steps;
  const auto on_step = [&](const StepSummary& summary) {
    steps.push_back(summary.step);
    CHECK(summary.steps == 250);
    CHECK(summary.objective == summary.losses[0]);
    CHECK(summary.field().bumps.at(0).center != design.start.bumps[0].center);
    return steps.size() < 3;
  };
  const Result result =
      solve(design, {device}, notes, {[&](Device chosen) { starts.push_back(chosen); }, on_step});
  CHECK(starts == std::vector{device});
  CHECK(result.stop_reason == StopReason::kInterrupted);
  CHECK(result.steps == steps.at(2));
}

TEST_SUITE_END();

TEST_CASE("an input without data is refused by its key") {
  Spec spec = hill_spec();
  spec.mesh.grid = Grid{{4, 4}, {}, 5, 5};
  spec.losses[0].target.data = {};
  Notes notes;
  CHECK_CONTAINS(error_of([&] { prepare(spec, Purpose::kFit, notes); }),
                 "losses.0.target: holds no");
}

}  // namespace bumpfit::test
