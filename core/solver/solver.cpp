#include "core/solver/solver.hpp"

#include <algorithm>
#include <span>

#include "core/support/stopwatch.hpp"

namespace bumpfit {
namespace {

constexpr double kSecondsBetweenReports = 0.05;

}  // namespace

std::string_view name_of(StopReason reason) {
  switch (reason) {
    case StopReason::kSteps: return "steps";
    case StopReason::kNotFinite: return "not_finite";
    case StopReason::kInterrupted: return "interrupted";
  }
  return {};
}

Solution solve(const Problem& problem, const Field& start, Backend& backend,
               const SolverOptions& options) {
  const Stopwatch whole;
  const int steps = options.schedule.steps;
  Solution solution;
  backend.load_field(start, options.schedule);
  Progress progress;
  // Batches are sized by the clock, which changes when we look but not what is computed.
  int batch = 1;
  while (progress.step < steps && progress.finite) {
    const Stopwatch timer;
    const std::vector<double> rows = backend.advance(std::min(batch, steps - progress.step));
    solution.history.insert(solution.history.end(), rows.begin(), rows.end());
    progress = backend.progress();
    batch = timer.seconds() < kSecondsBetweenReports ? 2 * batch : batch / 2;
    batch = std::clamp(batch, 1, Backend::kMostStepsAtOnce);
    if (rows.empty() || !options.on_progress) continue;
    const double objective = problem.objective(std::span(rows).last(problem.losses.size()));
    if (!options.on_progress({progress.step, steps, objective})) {
      solution.stop_reason = StopReason::kInterrupted;
      break;
    }
  }
  const std::vector<double> last = backend.settle();
  RunState state = backend.save();
  if (state.progress.finite) {
    solution.history.insert(solution.history.end(), last.begin(), last.end());
  } else {
    solution.stop_reason = StopReason::kNotFinite;
  }
  solution.field = std::move(state.best);
  solution.steps = state.progress.step;
  solution.best_step = state.progress.best_step;
  solution.seconds = whole.seconds();
  return solution;
}

}  // namespace bumpfit
