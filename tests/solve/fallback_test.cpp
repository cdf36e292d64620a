// What a run does when its GPU gives wrong numbers, or fails on the way.
#include <doctest/doctest.h>

#include <cmath>

#include "core/io/config/read_config.hpp"
#include "core/io/export/report.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

/// What is wrong with a GPU, from the moment at which it has taken `from_step` steps.
struct Defect {
  int from_step = 0;
  std::function<void(Evaluation&)> falsify{};
  bool breaks = false;        ///< Every call then throws, as after an error on a real card.
  bool spoils_steps = false;  ///< The run then stops being finite.
  int steps = 0;

  [[nodiscard]] bool shows() const { return steps >= from_step; }
  void touch() const {
    if (breaks && shows()) throw DeviceError("the card fell off the bus");
  }
};

class DefectiveOptimizer final : public Optimizer {
 public:
  DefectiveOptimizer(std::unique_ptr<Optimizer> sound, Defect& defect)
      : sound_(std::move(sound)), defect_(defect) {}

  void start(OptimizerState state, const Schedule& schedule) override {
    use().start(std::move(state), schedule);
  }
  std::vector<double> advance(int steps) override {
    Optimizer& sound = use();
    defect_.steps += steps;
    return sound.advance(steps);
  }
  std::vector<double> conclude() override { return use().conclude(); }
  Progress progress() override { return spoilt(use().progress()); }
  OptimizerState save(bool with_lbfgs) override {
    OptimizerState state = use().save(with_lbfgs);
    state.progress = spoilt(state.progress);
    return state;
  }

 private:
  Optimizer& use() {
    defect_.touch();
    return *sound_;
  }
  [[nodiscard]] Progress spoilt(Progress progress) const {
    if (defect_.spoils_steps && defect_.shows()) progress.finite = false;
    return progress;
  }

  std::unique_ptr<Optimizer> sound_;
  Defect& defect_;
};

class DefectiveObjective final : public Objective {
 public:
  DefectiveObjective(std::unique_ptr<Objective> sound, Defect& defect)
      : sound_(std::move(sound)), defect_(defect) {}

  void set_field(const Field& field) override { use().set_field(field); }
  void set_form(LossForm form) override { use().set_form(form); }
  std::vector<double> losses() override { return evaluate().losses; }
  Evaluation evaluate() override { return falsified(use().evaluate()); }
  std::vector<double> displacements() override { return use().displacements(); }
  std::vector<float> displacement_gradient() override { return use().displacement_gradient(); }
  FieldGradient pull_back(const std::vector<double>& gradient) override {
    const Evaluation evaluation = falsified({use().pull_back(gradient), {}});
    return {evaluation.bumps, evaluation.plane, evaluation.detail};
  }
  void forward() override { use().forward(); }
  void backward() override { use().backward(); }
  std::unique_ptr<Optimizer> make_optimizer() override {
    return std::make_unique<DefectiveOptimizer>(use().make_optimizer(), defect_);
  }
  std::unique_ptr<Optimizer> make_detail_optimizer(int level) override {
    return std::make_unique<DefectiveOptimizer>(use().make_detail_optimizer(level), defect_);
  }

 private:
  Objective& use() {
    defect_.touch();
    return *sound_;
  }
  [[nodiscard]] Evaluation falsified(Evaluation evaluation) const {
    if (defect_.falsify && defect_.shows()) defect_.falsify(evaluation);
    return evaluation;
  }

  std::unique_ptr<Objective> sound_;
  Defect& defect_;
};

/// It grows bumps under Adam, exchanges and polishes them, and then fits two levels of a detail.
struct FallbackJob : Sandbox {
  Design design;

  FallbackJob() {
    write_heights("t.csv", 17, 17,
                  [](double x, double y) { return std::sin(x / 3) * std::cos(y / 4); });
    design = load(R"({"grow": {"count": 3}, "field": {"detail": {"cells": 16}},
        "optimizer": {"steps": 120, "polish": true}, "losses": [{"type": "height", "target": "t.csv"}]})",
                  Purpose::kFit);
  }

  /// The defective GPU computes on `below`, and is the one that Device::kAuto takes.
  Result run(Device asked, Defect defect, const Observer& observer = {{}, {}, true},
             Device below = Device::kCudaEmulated) {
    notes = {};
    SolveOptions options{asked};
    options.choose = [](const Design&, EngineKind) { return Device::kCuda; };
    options.open = [&](Device on, EngineKind engine,
                       const Problem& problem) -> std::unique_ptr<Objective> {
      if (on == Device::kCpu) return make_objective(on, engine, problem);
      return std::make_unique<DefectiveObjective>(make_objective(below, engine, problem), defect);
    };
    return solve(design, options, notes, observer);
  }
};

void steepen_bumps(Evaluation& evaluation) {
  for (BumpGradient& bump : evaluation.bumps) bump.center = 1.2 * bump.center;
}

}  // namespace

TEST_CASE("auto keeps a sound GPU, and leaves one whose first numbers are wrong") {
  FallbackJob job;
  const Result sound = job.run(Device::kAuto, {});
  CHECK(sound.device == Device::kCuda);
  CHECK(!sound.device_failure);
  const Result cpu = job.run(Device::kCpu, {});
  const std::vector<std::pair<const char*, std::function<void(Evaluation&)>>> faults = {
      {"loss differs", [](Evaluation& e) { e.losses[0] *= 1.01; }},
      {"loss is not finite", [](Evaluation& e) { e.losses[0] = NAN; }},
      {"bumps differs", steepen_bumps},
      {"bumps is not finite", [](Evaluation& e) { e.bumps.back().radius_u = NAN; }},
      {"plane differs", [](Evaluation& e) { e.plane.offset *= -1; }},
      {"detail differs", [](Evaluation& e) { std::ranges::reverse(e.detail); }},
      {"detail is not finite", [](Evaluation& e) { e.detail[7] = kInfinity; }}};
  for (const auto& fault : faults) {
    const Result result = job.run(Device::kAuto, {0, fault.second});
    CHECK(result.device == Device::kCpu);
    CHECK(result.field == cpu.field);
    CHECK(job.notes.failures.empty());
    CHECK_CONTAINS(job.notes.remarks.at(0), fault.first);
    CHECK_CONTAINS(error_of([&] { job.run(Device::kCuda, {0, fault.second}); }), fault.first);
  }
}

TEST_CASE("after a device error in any stage, auto ends as an unbroken run does" *
          doctest::skip(kIsSanitized)) {
  FallbackJob job;
  const Result whole = job.run(Device::kCpu, {});
  // With the CPU below the defect, any state that the handover lost would change the bits.
  for (int step = 0; step <= whole.steps; step += step < 3 ? 1 : 3) {
    INFO(step);
    const Result result = job.run(Device::kAuto, {step, {}, true}, {{}, {}, true}, Device::kCpu);
    CHECK(result.field == whole.field);
    CHECK(result.history == whole.history);
    CHECK(result.device == Device::kCpu);
    CHECK(result.device_failure.value().step >= std::min(step - 1, 1));
    CHECK(result.device_failure.value().step <= step);
  }
}

TEST_CASE("auto goes on from an emulated GPU that fails, or goes wrong, in the middle of a run") {
  FallbackJob job;
  const Result whole = job.run(Device::kCpu, {});
  for (const Defect& defect : {Defect{20, {}, true}, Defect{whole.steps - 5, {}, true},
                               Defect{50, {}, false, true}, Defect{50, steepen_bumps}}) {
    const Result result = job.run(Device::kAuto, defect);
    CHECK(result.stop_reason == StopReason::kSteps);
    CHECK(result.steps == whole.steps);
    CHECK(result.losses[0].final < 1e-3 * result.losses[0].initial);
    CHECK(job.notes.failures.empty());
    CHECK_CONTAINS(job.notes.remarks.at(0), "using the CPU from step");
    const auto report =
        nlohmann::json::parse(report_json(job.design, result, {}, {}, job.notes, 0));
    CHECK(report["device"] == "cpu");
    CHECK(report["device_failure"]["device"] == "cuda");
    // Wrong numbers that went unnoticed make every step suspect.
    CHECK((report["device_failure"]["step"] == 0) == static_cast<bool>(defect.falsify));
  }
}

TEST_CASE("a named device that fails stops with its cause, its best state and a checkpoint") {
  FallbackJob job;
  const Result whole = job.run(Device::kCpu, {});
  for (const int step : {30, 100, whole.steps - 2}) {
    const Result result = job.run(Device::kCuda, {step, {}, true}, {{}, {}, true}, Device::kCpu);
    CHECK(result.device == Device::kCuda);
    CHECK(result.stop_reason == StopReason::kDeviceFailed);
    CHECK(result.steps == result.device_failure.value().step);
    CHECK(result.losses[0].final <= result.losses[0].initial);
    CHECK_CONTAINS(job.notes.failures.at(0), "fell off the bus");
    REQUIRE(result.unfinished);
    CHECK(
        solve(job.design, {Device::kCpu, EngineKind::kTiled, result.unfinished}, job.notes).field ==
        whole.field);
  }
  CHECK(!job.run(Device::kCuda, {50, steepen_bumps}, {}, Device::kCpu).unfinished);
  CHECK_CONTAINS(job.notes.failures.at(0), "differs from the CPU's");
}

TEST_CASE("a run that was told to stop stays stopped when its GPU then fails") {
  FallbackJob job;
  int calls = 0;
  const auto stop_once = [&](const StepSummary&) { return ++calls != 40; };
  const Result result = job.run(Device::kAuto, {40, [](Evaluation&) { throw DeviceError("gone"); }},
                                {{}, stop_once, true});
  CHECK(result.stop_reason == StopReason::kInterrupted);
  CHECK(result.steps == 40);
  CHECK(result.losses[0].final < result.losses[0].initial);
}

TEST_CASE("a noisy loss of the caller's is not held against the GPU, but a wrong field is") {
  FallbackJob job;
  Spec spec = parse_config(Document(nlohmann::json::parse(
      R"({"mesh": {"grid": {"size": 8, "vertices": [9, 9]}}, "bumps": [[3, 4]],
          "optimizer": {"steps": 5, "polish": false}, "losses": [{"type": "custom"}]})")));
  int calls = 0;
  spec.losses[0].function = [&](std::span<const double> heights, std::span<double> gradient) {
    const double error = heights[40] - 1 + 0.1 * std::sin(++calls);
    std::ranges::fill(gradient, 0);
    gradient[40] = 2 * error;
    return error * error;
  };
  job.design = prepare(spec, Purpose::kFit, job.notes);
  CHECK(job.run(Device::kAuto, {}).device == Device::kCuda);
  CHECK(job.run(Device::kAuto, {0, [](Evaluation& e) { e.bumps[0].amplitude *= 2; }}).device ==
        Device::kCpu);
}

}  // namespace bumpfit::test
