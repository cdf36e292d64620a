// How a caller watches a run.
#pragma once

#include <functional>

#include "core/solve/checkpoint.hpp"
#include "kernels/devices.hpp"

namespace bumpfit {

/// The state of a run after a step. It is valid only during the observer's call.
struct StepSummary {
  int step = 0;   ///< This many steps have been taken.
  int steps = 0;  ///< This many are planned, as far as that is known.
  /// These are the values before the last step and before weighting, in the stage's relaxation.
  std::span<const double> losses;
  double objective = 0;
  std::size_t bumps = 0;
  /// These two copy from the device, so call them only when needed. There is no checkpoint of a
  /// state that is not finite.
  std::function<Field()> field;
  std::function<std::optional<Checkpoint>()> checkpoint;
};

/// Either function may be empty.
struct Observer {
  /// This is called once, when the device has been chosen.
  std::function<void(Device)> on_start{};
  /// This is called every few hundredths of a second, or after each step if that is slower.
  /// Returning false stops the run, which then gives its best state so far.
  std::function<bool(const StepSummary&)> on_step{};
  bool sees_every_step = false;  ///< The device then waits for the observer after each step.
};

}  // namespace bumpfit
