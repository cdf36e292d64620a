// One engine on one device, as the solver sees it.
#pragma once

#include <optional>
#include <vector>

#include "core/engine/polish_memory.hpp"
#include "core/field/field.hpp"
#include "core/math/adam.hpp"

namespace bumpfit {

/// How far a run has come. It lives on the device, which steps without asking the host.
struct Progress {
  int step = 0;  ///< steps taken
  int best_step = 0;
  bool finite = true;  ///< once false, no step counts
  double best_objective = kInfinity;
};

/// All that Adam needs to go on. A polish starts afresh at every load.
struct RunState {
  Field field;
  std::vector<AdamState> bump_memory;  ///< bumps beyond its end start afresh
  AdamState plane_memory;
  Field best;  ///< as many bumps as `field`, or none while there is no best
  Progress progress;
};

struct Evaluation {
  std::vector<double> losses;  ///< before weighting
  std::vector<BumpGradient> bumps;
  PlaneGradient plane;
};

/// Keeps a reference to its Problem.
class Backend {
 public:
  static constexpr int kMostStepsAtOnce = 256;

  virtual ~Backend() = default;

  virtual void load(const RunState& state, const Schedule& schedule) = 0;
  virtual RunState save() = 0;
  virtual Progress progress() = 0;
  /// Empty unless a polish has been loaded, which must have taken a step.
  virtual std::optional<PolishMemory> save_polish() = 0;
  /// After a load for a polish.
  virtual void restore_polish(const PolishMemory& memory) = 0;

  /// Takes up to kMostStepsAtOnce steps. Returns, for each, the losses before it.
  virtual std::vector<double> advance(int steps) = 0;
  /// Scores the present state as a candidate for the best, without a step. Returns its losses.
  virtual std::vector<double> settle() = 0;

  /// The losses and the objective's gradient, computed as a step computes them.
  virtual Evaluation evaluate() = 0;
  /// As evaluate(), for a caller's own gradient of the rises, and with no losses.
  virtual Evaluation pull_back(const std::vector<double>& rise_gradient) = 0;
  /// Per point of the problem.
  virtual std::vector<double> rises() = 0;
  /// Of the objective, per point.
  virtual std::vector<double> rise_gradient() = 0;

  /// The two halves of a step on their own, for timing. backward() follows forward().
  virtual void forward() = 0;
  virtual void backward() = 0;

  void load_field(const Field& field, const Schedule& schedule = {}) {
    RunState state;
    state.field = field;
    load(state, schedule);
  }
};

}  // namespace bumpfit
