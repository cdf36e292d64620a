// The parts of the GPU back end that the suite "device" does not reach, and the choice of a device.
#include <doctest/doctest.h>

#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/random.hpp"
#include "core/check/self_check.hpp"
#include "kernels/cuda/gpu_facts.hpp"
#include "kernels/devices.hpp"
#include "kernels/emulated/emulated_runtime.hpp"
#include "kernels/gpu/culler.hpp"
#include "kernels/gpu/exact_sum.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

double exact_sum(const std::vector<float>& values) {
  ExactSum sum;
  for (const float value : values) sum.add_atomically(value);
  return sum.total();
}

}  // namespace

TEST_CASE("an exact sum loses nothing, in any order, and shows what it cannot hold") {
  Random random(1);
  std::vector<float> values = {0.3F};
  for (int exponent = -64; exponent < 48; ++exponent) {
    const auto value = static_cast<float>(std::ldexp(random.uniform(1, 1.99), exponent));
    CHECK(exact_sum({value}) == value);
    values.insert(values.end(), {value, -value});
  }
  for (int round = 0; round < 5; ++round) {
    random.shuffle(values);
    CHECK(exact_sum(values) == 0.3F);
  }
  CHECK(exact_sum({1e-40F}) == 0);
  CHECK(std::isnan(exact_sum({1, NAN})));
  CHECK(std::isnan(exact_sum({INFINITY, -INFINITY})));
  CHECK(std::isnan(exact_sum({0x1p48F})));
}

TEST_CASE("culling through several levels keeps every bump that reaches a tile, in order") {
  const Trial trial({.vertices = 20011, .bumps = 700});
  const TileTree tree(trial.problem.points);
  std::vector<BumpFrame> frames;
  frames.reserve(trial.field.bumps.size());
  for (const Bump& bump : trial.field.bumps)
    frames.push_back(frame_of(bump, trial.problem.rules()));
  // Short reaches fit their lists; the long one overflows the lowest level's.
  for (const double reach : {0.3, 1.0, 5.0}) {
    const CullPlan plan = plan_culling(tree, frames.size(), {1, 2, 1, 0});
    REQUIRE(plan.level_sizes == std::vector<std::size_t>{1, 4, 16});
    EmulatedExecutor exec;
    auto on_device = upload(exec, frames);
    Culler culler(exec, plan, frames.size());
    culler.cull(exec, on_device.view(), reach, {});
    const std::vector<PoolRange> ranges = download(exec, culler.lists().ranges);
    std::size_t listed = 0;
    std::size_t overflowed = 0;
    for (const CullBox& tile : plan.tiles) {
      const PoolRange range = ranges[tile.parent];
      const auto list = download(exec, culler.lists().pool.slice(range.first, range.count));
      CHECK(bumps_reaching(tile.box, list, frames, reach) ==
            bumps_reaching(tile.box, all_indices(frames.size()), frames, reach));
      listed += range.count;
      overflowed += range.first == plan.branches[tile.parent - 1].first ? 0 : 1;
    }
    CHECK((overflowed > 0) == (reach == 5));
    if (reach < 1) CHECK(listed < plan.tiles.size() * frames.size() / 5);
  }
}

TEST_CASE("each obstacle to a GPU has its own message") {
  GpuFacts facts{13000, 0, true, 0, "Card", 61, std::size_t{8} << 30U};
  CHECK(obstacle(facts) == "no NVIDIA driver is installed");
  facts.driver_version = 12040;
  CHECK_CONTAINS(obstacle(facts).value(), "supports CUDA 12.4, but this build needs 13.0");
  facts.driver_is_too_old = false;
  CHECK_CONTAINS(obstacle(facts).value(), "sees no GPU");
  facts.devices = 1;
  CHECK_CONTAINS(obstacle(facts).value(), "Card is too old: its compute capability is 6.1");
  facts.capability = 75;
  CHECK_FALSE(obstacle(facts).has_value());
  CHECK_CONTAINS(memory_shortage(facts, std::size_t{3} << 20U), "8192 MiB free for 3.0 MiB more");
}

TEST_CASE("without a GPU, cuda exits 1 and auto falls back") {
  Sandbox box;
  box.write_heights("t.csv", 9, 9, [](double x, double y) { return x * y; });
  box.write("c.json", R"({"bumps": [[4, 4]], "losses": [{"type": "height", "target": "t.csv"}]})");
  box.write(
      "large.json",
      R"({"mesh": {"grid": {"size": 8, "vertices": [200, 200]}}, "field": {"profile": "wendland", "radius": 9},
      "bumps": [[4, 4], [3, 3]], "losses": [{"type": "height", "target": "t.csv"}]})");
  const std::string hidden = "CUDA_VISIBLE_DEVICES=-1 bumpfit ";
  for (const char* command : {"optimize c.json", "apply c.json", "selfcheck"}) {
    const ProgramRun run = box.shell(hidden + command + " --device cuda");
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, kHasCuda ? "NVIDIA driver" : "this build has no CUDA");
    CHECK_FALSE(std::filesystem::exists(box.path("out")));
  }
  const ProgramRun small = box.shell(hidden + "gradcheck c.json");
  CHECK(small.err.find("using the CPU") == std::string::npos);
  const ProgramRun large = box.shell(hidden + "gradcheck large.json --steps 100000000 --threads 1");
  CHECK(large.status == 0);
  CHECK_CONTAINS(large.err, "engine on cpu");
  CHECK((large.err.find("using the CPU: ") != std::string::npos) == kHasCuda);
}

TEST_CASE("selfcheck passes what it ran, and says what it skipped" * doctest::skip(kIsSanitized)) {
  Sandbox box;
  const ProgramRun run = box.shell("CUDA_VISIBLE_DEVICES=-1 bumpfit selfcheck --json");
  REQUIRE_MESSAGE(run.status == 0, run.out);
  std::string rows;
  const auto report = nlohmann::json::parse(run.out);
  for (const auto& row : report["checks"]) {
    rows += row.value("device", "") + " " + row.value("result", "") + "; ";
  }
  CHECK(rows == "cpu ok; cuda-emulated ok; cuda-emulated ok; cuda skipped; ");
}

TEST_CASE("selfcheck fails an engine that is slightly wrong for one profile") {
  const ObjectiveMaker right = [](const Problem& problem) {
    return make_objective(Device::kCpu, EngineKind::kTiled, problem);
  };
  Problem altered;
  const ObjectiveMaker wrong = [&](const Problem& problem) {
    altered = problem;
    if (problem.shape.profile == kProfileId<Cone>) altered.shape.stretch = 1.001;
    return right(altered);
  };
  const SelfCheck check = self_check(wrong, right, kFloatTolerance);
  CHECK(check.failures.size() == 12);
  for (const std::string& failure : check.failures) CHECK(failure.starts_with("cone"));
}

}  // namespace bumpfit::test
