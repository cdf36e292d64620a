// A run in progress: stretches of steps on a back end, between which the bumps may change.
#pragma once

#include "core/solver/solver.hpp"
#include "core/support/stopwatch.hpp"

namespace bumpfit {

class Run {
 public:
  Run(const Problem& problem, const Field& start, Backend& backend, const SolverOptions& options);

  /// Goes on from the stretch's best state, or under kSteadyAdam from its last. Does nothing once
  /// the run is over.
  void descend(Descent descent, int steps);
  /// Ends the stretch that the options' checkpoint was taken in, if there is one.
  void resume();
  /// The caller's place in its plan, which a checkpoint holds. It must say what follows a stretch
  /// before that starts.
  Course& course() { return course_; }
  [[nodiscard]] double blur() const { return blur_; }
  /// The form of the losses that steers from now on. The best state is judged without it.
  void set_blur(double blur) { blur_ = problem_.can_blur() ? blur : 0; }
  /// It was interrupted, or stopped being finite.
  [[nodiscard]] bool is_over() const { return solution_.stop_reason != StopReason::kSteps; }
  [[nodiscard]] int step() const { return state_.progress.step; }
  /// The best of the last stretch.
  [[nodiscard]] Snapshot latest() const;

  [[nodiscard]] const Field& field() const { return state_.field; }
  /// Bumps keep their places, and new ones come last.
  void set_bumps(std::vector<Bump> bumps) { state_.field.bumps = std::move(bumps); }
  /// Goes on from these bumps with no momentum, at a share of the learning rate.
  void restart(std::vector<Bump> bumps, double rate_share);
  void return_to_best();
  void remove_bumps(const std::vector<Index>& doomed);

  /// What no bump that the optimizer shapes freely may exceed.
  [[nodiscard]] double most_amplitude() const { return most_amplitude_; }
  /// These take no step.
  [[nodiscard]] double objective_of(const Field& field);
  [[nodiscard]] std::vector<double> rise_gradient();

  /// With the best state that had no more bumps than growth allows.
  Solution finish();

 private:
  void end_stretch();
  void take_steps(int until);
  void save_checkpoint();
  void limit_amplitudes();

  const Problem& problem_;
  Backend& backend_;
  const SolverOptions& options_;
  Stopwatch whole_;
  double earlier_seconds_ = 0;
  double next_checkpoint_;  ///< on whole_
  Course course_;
  Schedule schedule_;
  RunState state_;
  Snapshot best_;
  Solution solution_;
  std::vector<double> last_losses_;
  double most_amplitude_ = kInfinity;
  double blur_ = 0;
  double rate_share_ = 1;
  int batch_ = 1;
};

}  // namespace bumpfit
