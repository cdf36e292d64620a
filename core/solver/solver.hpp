// The optimization loop.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/engine/backend.hpp"
#include "core/engine/problem.hpp"

namespace bumpfit {

enum class StopReason { kSteps, kNotFinite, kInterrupted };

std::string_view name_of(StopReason reason);

struct SolverStatus {
  int step = 0;
  int steps = 0;
  double objective = 0;
};

struct SolverOptions {
  Schedule schedule;
  /// Called every few hundredths of a second, or after every step if that is slower.
  /// Returning false interrupts the run.
  std::function<bool(const SolverStatus&)> on_progress;
};

struct Solution {
  Field field;  ///< the best state seen
  int steps = 0;
  int best_step = 0;
  StopReason stop_reason = StopReason::kSteps;
  std::vector<double> history;  ///< the losses after 0, 1, ... steps, a row of each
  double seconds = 0;
};

Solution solve(const Problem& problem, const Field& start, Backend& backend,
               const SolverOptions& options);

}  // namespace bumpfit
