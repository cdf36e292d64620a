#include "core/solver/solver.hpp"

#include "core/growth/reseating.hpp"
#include "core/solver/growing_run.hpp"
#include "core/solver/run.hpp"

namespace bumpfit {

std::string_view name_of(StopReason reason) {
  switch (reason) {
    case StopReason::kSteps: return "steps";
    case StopReason::kRmse: return "until_rmse";
    case StopReason::kCount: return "count";
    case StopReason::kPlateau: return "plateau";
    case StopReason::kNotFinite: return "not_finite";
    case StopReason::kInterrupted: return "interrupted";
  }
  return {};
}

Solution solve(const Problem& problem, const Field& start, Backend& backend,
               const SolverOptions& options) {
  Run run(problem, start, backend, options);
  if (options.growth) return grow(problem, run, options);
  if (problem.can_blur()) {
    run.descend(Descent::kAdam, 0);  // the start may be the best, and no blurred stretch can tell
    for (const double blur : {1.0, 0.6, 0.3}) {
      run.set_blur(blur);
      run.descend(Descent::kSteadyAdam, options.steps / 8);
      if (blur == 1 && !options.sites.empty()) {
        // At the full rate a lenslet's radius soon overshoots, and buries it or its neighbour.
        constexpr double kSeatedRate = 0.12;
        run.restart(reseated(run.field().bumps, start.bumps, options.sites, problem.rules()),
                    kSeatedRate);
      }
    }
    run.set_blur(0);
  }
  const int polish_steps = options.polish ? options.steps / 2 : 0;
  run.descend(Descent::kAdam, options.steps - run.step() - polish_steps);
  if (polish_steps > 0) run.descend(Descent::kPolish, polish_steps);
  return run.finish();
}

}  // namespace bumpfit
