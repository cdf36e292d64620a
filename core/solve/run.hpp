// A run: stages of steps on one device, between which the bumps may change.
#pragma once

#include "core/base/stopwatch.hpp"
#include "core/setup/plan.hpp"
#include "core/solve/observer.hpp"

namespace bumpfit {

enum class StopReason { kSteps, kRmse, kCount, kPlateau, kNotFinite, kInterrupted, kDeviceFailed };

inline constexpr Names<StopReason, 7> kStopReasonNames = {
    {{"steps", StopReason::kSteps},
     {"until_rmse", StopReason::kRmse},
     {"count", StopReason::kCount},
     {"plateau", StopReason::kPlateau},
     {"not_finite", StopReason::kNotFinite},
     {"interrupted", StopReason::kInterrupted},
     {"device_failed", StopReason::kDeviceFailed}}};

struct Solution {
  Field field;  ///< This is the best state seen.
  int steps = 0;
  int best_step = 0;
  StopReason stop_reason = StopReason::kSteps;
  std::vector<double> history{};  ///< It has a row of the losses after 0, 1, ... steps.
  double seconds = 0;
};

/// Takes the plan's stages. A checkpoint must come from the same problem, start and plan.
Solution optimize(const Problem& problem, const Field& start, const Plan& plan,
                  Objective& objective, const Observer& observer = {},
                  const std::optional<Checkpoint>& resume_from = {});

class Run {
 public:
  Run(const Problem& problem, const Field& start, const Plan& plan, Objective& objective,
      const Observer& observer);

  /// Takes a stage. It starts from the best state of the last one or, if that was steady, from its
  /// end. This does nothing once the run is over.
  void descend(Method method, int steps);
  /// Ends the stage that the checkpoint was taken in.
  void resume(const Checkpoint& from);

  /// A checkpoint holds this, so it must say what follows a stage before that starts.
  PlanState& plan_state() { return plan_state_; }
  [[nodiscard]] LossForm form() const { return form_; }
  /// The losses steer in this form from now on. The best state is still chosen by the exact one,
  /// but under a tolerance by the rough one, until that ends. Beside a tolerance, a feature size
  /// lets the engine decimate.
  void set_form(LossForm form);

  /// Returns whether it was interrupted, or stopped being finite.
  [[nodiscard]] bool is_over() const { return solution_.stop_reason != StopReason::kSteps; }
  [[nodiscard]] int step() const { return state_.progress.step; }
  /// Returns the best state of the last stage.
  [[nodiscard]] const Snapshot& latest() const { return latest_; }

  [[nodiscard]] const Field& field() const { return state_.field; }
  /// Bumps keep their places, and new ones come last.
  void set_bumps(std::vector<Bump> bumps) { state_.field.bumps = std::move(bumps); }
  /// Goes on from these bumps with no momentum, at a share of the learning rate.
  void restart(std::vector<Bump> bumps, double rate_share);
  void return_to_best();
  /// The snapshot becomes the best state, whatever its objective.
  void adopt(Snapshot snapshot) { best_ = std::move(snapshot); }
  void remove_bumps(const std::vector<Index>& removed);
  void swap_bumps(Index a, Index b);

  /// Returns what no bump that the optimizer shapes freely may exceed.
  [[nodiscard]] double most_amplitude() const { return most_amplitude_; }
  /// These take no step.
  [[nodiscard]] double objective_of(const Field& field, LossForm form);
  [[nodiscard]] std::vector<float> displacement_gradient();
  /// Returns each bump's part of what the objective gains while all amplitudes rise from 0.
  [[nodiscard]] std::vector<double> worths();
  /// Tries a first step of Adam on the exact losses, at a share of the learning rate.
  [[nodiscard]] double objective_after_step(double rate_share);

  /// Ends the run with the best state that had no more bumps than growth allows.
  Solution finish();

 private:
  void take_stage();
  /// Keeps the latest stage's result if it is the best under the exact losses.
  void offer_latest();
  void take_steps(int until);
  std::optional<Checkpoint> checkpoint();
  void limit_amplitudes();
  void release_table();
  void load(const Field& field, LossForm form);

  const Problem& problem_;
  const Plan& plan_;
  Objective& objective_;
  std::unique_ptr<Optimizer> optimizer_;
  const Observer& observer_;
  Stopwatch whole_;
  double earlier_seconds_ = 0;
  PlanState plan_state_;
  Schedule schedule_;
  OptimizerState state_;
  Snapshot best_, latest_;
  bool is_latest_offered_ = true;
  Solution solution_;
  std::vector<double> last_losses_;
  double most_amplitude_ = kInfinity;
  LossForm form_;
  double rate_share_ = 1;
  int batch_ = 1;
};

}  // namespace bumpfit
