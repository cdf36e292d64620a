// The optimization, from a start to the best state.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "core/engine/backend.hpp"
#include "core/engine/problem.hpp"
#include "core/growth/growth_rules.hpp"
#include "core/solver/checkpoint.hpp"

namespace bumpfit {

enum class StopReason { kSteps, kRmse, kCount, kPlateau, kNotFinite, kInterrupted };

std::string_view name_of(StopReason reason);

struct SolverStatus {
  int step = 0;
  int steps = 0;
  double objective = 0;
  std::size_t bumps = 0;
};

struct SolverOptions {
  double learning_rate = 0.02;
  int steps = 0;  ///< the polish's among them; exact unless growth has a stopping rule
  bool polish = false;
  std::optional<GrowthRules> growth;
  std::vector<Point> sites;  ///< the center from which a lenslet would light each spot
  /// Called every few hundredths of a second, or after every step if that is slower.
  /// Returning false interrupts the run.
  std::function<bool(const SolverStatus&)> on_progress;
  /// Called at an interruption, and this often, or less so if that would take a tenth of the time.
  std::function<void(Checkpoint)> on_checkpoint;
  double checkpoint_seconds = 3;
  std::optional<Checkpoint> resume_from;  ///< of a run with the same problem, start and options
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
