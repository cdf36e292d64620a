#include "core/solver/solver.hpp"

#include "core/growth/reseating.hpp"
#include "core/solver/growing_run.hpp"
#include "core/solver/run.hpp"

namespace bumpfit {

namespace {

struct Stretch {
  Descent descent;
  int steps;
  double blur = 0;
  bool reseats = false;
};

std::vector<Stretch> plan_without_growth(const Problem& problem, const SolverOptions& options) {
  std::vector<Stretch> plan;
  const int blurred = problem.can_blur() ? options.steps / 8 : 0;
  if (problem.can_blur()) {
    plan = {{Descent::kAdam, 0},  // the start may be the best, and no blurred stretch can tell
            {Descent::kSteadyAdam, blurred, 1},
            {Descent::kSteadyAdam, blurred, 0.6, options.steps > 0 && !options.sites.empty()},
            {Descent::kSteadyAdam, blurred, 0.3}};
  }
  const int polished = options.polish ? options.steps / 2 : 0;
  plan.push_back({Descent::kAdam, options.steps - 3 * blurred - polished});
  if (polished > 0) plan.push_back({Descent::kPolish, polished});
  return plan;
}

}  // namespace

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
  // At the full rate a seated lenslet's radius soon overshoots, and buries it or its neighbour.
  constexpr double kSeatedRate = 0.12;
  Run run(problem, start, backend, options);
  if (options.growth) return grow(problem, run, options);
  const std::vector<Stretch> plan = plan_without_growth(problem, options);
  run.resume();
  for (int& turn = run.course().turn;
       static_cast<std::size_t>(turn) < plan.size() && !run.is_over();) {
    const Stretch& stretch = plan[turn++];
    if (stretch.reseats)
      run.restart(reseated(run.field().bumps, start.bumps, options.sites, problem.rules()),
                  kSeatedRate);
    run.set_blur(stretch.blur);
    run.descend(stretch.descent, stretch.steps);
  }
  return run.finish();
}

}  // namespace bumpfit
