#include "core/solve/solve.hpp"

#include <fmt/format.h>

#include "core/solve/device_check.hpp"

namespace bumpfit {
namespace {

/// Runs a design on its device. It keeps a recent checkpoint on the host, since nothing can be read
/// from a GPU once that has failed.
class Solver {
 public:
  Solver(const Design& design, const SolveOptions& options, Notes& notes)
      : design_(design), options_(options), notes_(notes), device_(options.device) {}

  [[nodiscard]] Device device() const { return device_; }

  /// Settles the device. One that was named throws if it cannot be used.
  std::unique_ptr<Objective> open() {
    try {
      if (may_fall_back()) device_ = options_.choose(design_, options_.engine);
      std::unique_ptr<Objective> objective = open_on(device_);
      if (device_ != Device::kCpu) require_agreement(design_, design_.start, *objective);
      return objective;
    } catch (const DeviceError& error) {
      if (!may_fall_back()) throw;
      if (device_ != Device::kAuto) failure_ = {device_, error.what()};
      notes_.remarks.push_back(fmt::format("using the CPU: {}", error.what()));
      return open_on(device_ = Device::kCpu);
    }
  }

  Result solve(const Observer& observer) {
    Result result = assess(design_, run(observer), notes_);
    result.device = device_;
    result.engine = options_.engine;
    result.device_failure = failure_;
    if (result.stop_reason == StopReason::kDeviceFailed) result.unfinished = last_checkpoint();
    return result;
  }

 private:
  [[nodiscard]] bool may_fall_back() const { return options_.device == Device::kAuto; }

  [[nodiscard]] std::unique_ptr<Objective> open_on(Device device) const {
    return options_.open(device, options_.engine, design_.problem);
  }

  [[nodiscard]] const std::optional<Checkpoint>& last_checkpoint() const {
    return kept_ ? kept_ : options_.resume_from;
  }

  Solution run(const Observer& observer) {
    std::unique_ptr<Objective> objective = open();
    if (observer.on_start) observer.on_start(device_);
    if (device_ == Device::kCpu) return take_steps(*objective, observer);
    try {
      return run_on_gpu(*objective, observer);
    } catch (const DeviceError& error) {
      if (!may_fall_back() && !has_stepped_) throw;
      const std::optional<Checkpoint>& from = last_checkpoint();
      failure_ = {device_, error.what(), from ? from->state.progress.step : 0};
    }
    objective = open_on(Device::kCpu);
    if (!may_fall_back()) {
      notes_.failures.push_back(
          fmt::format("device {} failed, and the result is that of its first {} steps: {}",
                      name_of(device_), failure_->step, failure_->cause));
      return best_so_far(*objective, StopReason::kDeviceFailed);
    }
    if (was_stopped_) return best_so_far(*objective, StopReason::kInterrupted);
    notes_.remarks.push_back(
        fmt::format("using the CPU from step {}: {}", failure_->step, failure_->cause));
    device_ = Device::kCpu;
    return take_steps(*objective, observer);
  }

  Solution take_steps(Objective& objective, const Observer& observer) const {
    objective.set_field(design_.start);
    // The run reads this checkpoint while it keeps newer ones, so it gets a copy.
    return optimize(design_.problem, design_.start, design_.plan, objective, observer,
                    std::optional(last_checkpoint()));
  }

  Solution run_on_gpu(Objective& objective, const Observer& observer) {
    Observer keeper = observer;
    keeper.on_step = [&](const StepSummary& summary) {
      has_stepped_ = true;
      was_stopped_ = observer.on_step && !observer.on_step(summary);
      keep(summary);
      return !was_stopped_;
    };
    Solution solution = take_steps(objective, keeper);
    // A GPU's sums have less range than the CPU's. If the run itself diverges, it soon does so
    // again.
    if (solution.stop_reason == StopReason::kNotFinite) {
      if (may_fall_back()) throw DeviceError("the GPU's numbers stopped being finite");
      return solution;
    }
    try {
      require_agreement(design_, solution.field, objective);
    } catch (const Disagreement&) {
      // Nothing says since when the numbers have been wrong, so none of this GPU's steps counts.
      kept_.reset();
      throw;
    }
    return solution;
  }

  void keep(const StepSummary& summary) {
    // Copying checkpoints takes at most this share of the time.
    constexpr double kMostTimeShare = 0.03;
    if (!was_stopped_ && clock_.seconds() < next_keep_) return;
    const Stopwatch timer;
    if (auto checkpoint = summary.checkpoint()) kept_ = std::move(checkpoint);
    next_keep_ = clock_.seconds() + timer.seconds() / kMostTimeShare;
  }

  /// Ends the run at its last checkpoint, with no further step.
  Solution best_so_far(Objective& objective, StopReason reason) const {
    Solution solution{design_.start};
    if (std::optional<Checkpoint> from = last_checkpoint()) {
      from->schedule.steps = from->state.progress.step - from->schedule.first_step;
      const Observer nobody;
      Run run(design_.problem, design_.start, design_.plan, objective, nobody);
      run.resume(*from);
      solution = run.finish();
    }
    solution.stop_reason = reason;
    return solution;
  }

  const Design& design_;
  const SolveOptions& options_;
  Notes& notes_;
  Device device_;
  std::optional<DeviceFailure> failure_;
  std::optional<Checkpoint> kept_;
  Stopwatch clock_;
  double next_keep_ = 0;
  bool has_stepped_ = false;
  bool was_stopped_ = false;  ///< The observer has asked for the end.
};

}  // namespace

Device fastest_device(const Design& design, EngineKind engine) {
  const Workload workload = workload_of(design);
  if (!kHasCuda || !gains_from_gpu(workload, engine)) return Device::kCpu;
  require_gpu_room(workload);
  return Device::kCuda;
}

std::unique_ptr<Objective> open_device(const Design& design, Device& device, EngineKind engine,
                                       Notes& notes) {
  const SolveOptions options{device, engine};
  Solver solver(design, options, notes);
  // A named device is not checked here, so that one which is wrong can still be examined.
  std::unique_ptr<Objective> objective =
      device == Device::kAuto ? solver.open() : make_objective(device, engine, design.problem);
  device = solver.device();
  objective->set_field(design.start);
  return objective;
}

Result solve(const Design& design, const SolveOptions& options, Notes& notes,
             const Observer& observer) {
  return Solver(design, options, notes).solve(observer);
}

}  // namespace bumpfit
