// What a run asks of a GPU, counted in emulation, and the estimates by which `auto` chooses one.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <cmath>

#include "core/solve/solve.hpp"
#include "kernels/emulated/emulated_runtime.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

class CountingShop : public Workshop {
 public:
  CountingShop() {
    write_heights("t.csv", 24, 24,
                  [](double x, double y) { return std::sin(x / 2) * std::cos(y / 3); });
    write_picture("p.png", 32, 32, letter_f);
  }

  /// Returns the counts at each step that the host sees.
  static std::vector<RuntimeCounts> counts_of(const Design& design) {
    runtime_counts() = {};
    std::vector<RuntimeCounts> counts;
    const auto on_step = [&](const StepSummary&) {
      counts.push_back(runtime_counts());
      return true;
    };
    // solve() would add its copies of a checkpoint, which the clock spaces out.
    const auto objective =
        make_objective(Device::kCudaEmulated, EngineKind::kTiled, design.problem);
    objective->set_field(design.start);
    optimize(design.problem, design.start, design.plan, *objective, {{}, on_step, true});
    return counts;
  }

  /// Returns the counts of each step that does not start a stage.
  static std::vector<RuntimeCounts> plain_steps(const Design& design) {
    const std::vector<RuntimeCounts> counts = counts_of(design);
    std::vector<RuntimeCounts> steps;
    for (std::size_t k = 1; k < counts.size(); ++k) {
      const RuntimeCounts& before = counts[k - 1];
      const RuntimeCounts& after = counts[k];
      if (after.recordings > before.recordings) continue;
      steps.push_back({after.launches - before.launches, after.waits - before.waits,
                       after.allocations - before.allocations,
                       after.round_trips - before.round_trips});
    }
    return steps;
  }
};

constexpr const char* kHeightLoss = R"("losses": [{"type": "height", "target": "t.csv"}])";

}  // namespace

TEST_CASE_FIXTURE(CountingShop,
                  "a step has a bounded number of launches, and neither allocates nor records" *
                      doctest::skip(kIsSanitized)) {
  const auto caustic = [](int cells) {
    return fmt::format(
        R"("mesh": {{"grid": {{"size": 10, "vertices": [{1}, {1}]}}}}, "field": {{"detail": {{"cells": {0}}}}},
      "losses": [{{"type": "caustic", "target": "p.png", "resolution": {0}, "distance": 30}}])",
        cells, 2 * cells + 1);
  };
  for (const auto& [keys, most] : std::map<std::string, std::size_t>{
           {std::string(R"("bumps": [[5, 5], [15, 9]], )") + kHeightLoss, 6},
           {caustic(32), 20},
           {caustic(64), 20}}) {
    const Design design = load(R"({"optimizer": {"steps": 24}, )" + keys + "}", Purpose::kFit);
    const std::vector<RuntimeCounts> steps = plain_steps(design);
    // Only the start of a stage records, and a detail this small has at most four.
    CHECK(steps.size() >= 24 - (most > 6 ? 4 : 1));
    for (const RuntimeCounts& step : steps) {
      CHECK(step.launches <= most);
      CHECK(step.launches > 0);
      CHECK(step.waits <= 2 * most);
      CHECK(step.allocations == 0);
      // These belong to the host's look at a batch of steps, which is usually 256 long.
      CHECK(step.round_trips <= 4);
    }
  }
}

TEST_CASE_FIXTURE(CountingShop, "growth allocates nothing for its bumps after the start") {
  const auto allocations = [&](int count) {
    const std::vector<RuntimeCounts> counts = counts_of(
        load(fmt::format(R"({{"grow": {{"count": {}}}, "optimizer": {{"steps": 120}}, {}}})", count,
                         kHeightLoss),
             Purpose::kFit));
    return counts.back().allocations - counts.front().allocations;
  };
  // The polish's own scalars and the plane's rows come when it first runs.
  CHECK(allocations(30) <= 6);
  CHECK(allocations(30) == allocations(3));
}

TEST_CASE_FIXTURE(
    CountingShop,
    "auto knows that wide bumps cost little, and counts the memory of the bumps to be grown") {
  const auto workload = [&](const std::string& keys) {
    return workload_of(load(
        fmt::format(R"({{"mesh": {{"grid": {{"size": 23, "vertices": [700, 700]}}}}, {}, {}}})",
                    keys, kHeightLoss),
        Purpose::kFit));
  };
  const auto bumps = [](double radius) {
    return fmt::format(
        R"("field": {{"radius": {}, "amplitude": 0}}, "grow": {{"count": 2000, "layout": "grid"}})",
        radius);
  };
  tbb::task_arena(8).execute([&] {
    CHECK(gains_from_gpu(workload(bumps(0.5)), EngineKind::kTiled));
    CHECK_FALSE(gains_from_gpu(workload(bumps(0.05)), EngineKind::kTiled));
  });
  const Workload wide = workload(bumps(8));
  CHECK(wide.cpu_pairs < wide.all_pairs / 20);
  CHECK(wide.gpu_pairs < wide.all_pairs / 3);
  CHECK(wide.gpu_pairs > wide.cpu_pairs);
  const double estimate = workload(R"("grow": {"count": 20000})").gpu_bytes;
  const Design design = load(
      fmt::format(
          R"({{"mesh": {{"grid": {{"size": 23, "vertices": [150, 150]}}}}, "grow": {{"count": 20000}}, {}}})",
          kHeightLoss),
      Purpose::kFit);
  runtime_counts() = {};
  const auto objective = make_objective(Device::kCudaEmulated, EngineKind::kTiled, design.problem);
  objective->make_optimizer()->start({design.start}, {});
  const double ratio =
      workload_of(design).gpu_bytes / static_cast<double>(runtime_counts().allocated_bytes);
  CHECK(ratio > 0.8);
  CHECK(ratio < 1.25);
  CHECK(estimate > workload_of(design).gpu_bytes);
}

}  // namespace bumpfit::test
