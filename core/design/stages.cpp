// The stages of a run whose number of bumps is fixed.
#include "core/design/growing_run.hpp"
#include "core/design/run.hpp"
#include "core/growth/layout.hpp"

namespace bumpfit {
namespace {

struct Stage {
  Method method;
  int steps;
  double softness = 0;
  bool assigns_sites = false;
};

/// Three eighths of the steps follow ever less softened losses, and a polish takes half.
std::vector<Stage> stages_of(const Problem& problem, const Plan& plan) {
  std::vector<Stage> stages;
  const int softened = problem.can_soften() ? plan.steps / 8 : 0;
  if (problem.can_soften()) {
    // The start may be the best state, and no softened stage can tell, so the first takes no step.
    stages = {{Method::kAdam, 0},
              {Method::kSteadyAdam, softened, 1},
              {Method::kSteadyAdam, softened, 0.6, plan.steps > 0 && !plan.sites.empty()},
              {Method::kSteadyAdam, softened, 0.3}};
  }
  const int polished = plan.polish ? plan.steps / 2 : 0;
  stages.push_back({Method::kAdam, plan.steps - 3 * softened - polished});
  if (polished > 0) stages.push_back({Method::kLbfgs, polished});
  return stages;
}

}  // namespace

Solution optimize(const Problem& problem, const Field& start, const Plan& plan,
                  Objective& objective, const Observer& observer,
                  const std::optional<Checkpoint>& resume_from) {
  // At the full rate a lenslet on its site soon overshoots its radius, and buries a neighbour.
  constexpr double kRateOnSites = 0.12;
  Run run(problem, start, plan, objective, observer);
  if (plan.growth) return grow(problem, plan, run, resume_from);
  const std::vector<Stage> stages = stages_of(problem, plan);
  if (resume_from) run.resume(*resume_from);
  for (int& turn = run.plan_state().turn;
       static_cast<std::size_t>(turn) < stages.size() && !run.is_over();) {
    const Stage& stage = stages[turn++];
    if (stage.assigns_sites) {
      run.restart(assigned_to_sites(run.field().bumps, start.bumps, plan.sites, problem.rules()),
                  kRateOnSites);
    }
    run.set_softness(stage.softness);
    run.descend(stage.method, stage.steps);
  }
  return run.finish();
}

}  // namespace bumpfit
