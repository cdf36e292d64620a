// The stages of a run: first those of the bumps, and then those of the detail.
#include "core/growth/layout.hpp"
#include "core/solve/growing_run.hpp"
#include "core/solve/run.hpp"

namespace bumpfit {
namespace {

struct Stage {
  Method method;
  int steps;
  double relaxation = 0;
  bool assigns_sites = false;
};

/// Three eighths of the steps follow ever less relaxed losses, and a polish takes half.
std::vector<Stage> stages_of(const Problem& problem, const Plan& plan) {
  std::vector<Stage> stages;
  const int relaxed = problem.can_relax() ? plan.steps / 8 : 0;
  if (problem.can_relax()) {
    // The start may be the best state, and no relaxed stage can tell, so the first takes no step.
    stages = {{Method::kAdam, 0},
              {Method::kSteadyAdam, relaxed, 1},
              {Method::kSteadyAdam, relaxed, 0.6, plan.steps > 0 && !plan.sites.empty()},
              {Method::kSteadyAdam, relaxed, 0.3}};
  }
  const int polished = plan.polish ? plan.steps / 2 : 0;
  stages.push_back({Method::kAdam, plan.steps - 3 * relaxed - polished});
  if (polished > 0) stages.push_back({Method::kLbfgs, polished});
  return stages;
}

/// Returns the share of the learning rate at which a first step of Adam lowers the objective. That
/// is 1 unless the start has been fitted already.
double bearable_rate(const Field& start, Run& run) {
  constexpr std::array kShares = {1.0, 0.3, 0.1, 0.03, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4};
  const double before = run.objective_of(start, run.form());
  for (const double share : kShares) {
    if (run.objective_after_step(share) < before) return share;
  }
  return kShares.back();
}

/// Takes a fitted start further in one stage, with no relaxed losses and no steps that would shake
/// it. Returns false if the start is not fitted.
bool refine(const Field& start, const Plan& plan, Run& run) {
  // Adam's rate warms up over at least this factor, and its later steps are gentler than its first.
  constexpr double kWarmUp = 3;
  const double share = plan.may_be_fitted && plan.steps > 0 ? bearable_rate(start, run) : 1;
  if (share == 1) return false;
  run.plan_state().phase = PlanState::Phase::kFinal;
  run.restart(start.bumps, kWarmUp * share);
  run.descend(plan.polish ? Method::kLbfgs : Method::kAdam, plan.steps);
  return true;
}

void fit_bumps(const Problem& problem, const Field& start, const Plan& plan, Run& run,
               const std::optional<Checkpoint>& resume_from) {
  // At the full rate a lenslet on its site soon overshoots its radius, and buries a neighbour.
  constexpr double kRateOnSites = 0.12;

  if (plan.growth) return grow(problem, plan, run, resume_from);
  const std::vector<Stage> stages = stages_of(problem, plan);
  if (resume_from) run.resume(*resume_from);
  if (resume_from ? run.plan_state().phase == PlanState::Phase::kFinal : refine(start, plan, run))
    return;
  for (int& turn = run.plan_state().turn;
       static_cast<std::size_t>(turn) < stages.size() && !run.is_over();) {
    const Stage& stage = stages[turn++];
    if (stage.assigns_sites) {
      run.restart(assigned_to_sites(run.field().bumps, start.bumps, plan.sites, problem.rules()),
                  kRateOnSites);
    }
    run.set_form({stage.relaxation});
    run.descend(stage.method, stage.steps);
  }
}

/// Fits the detail from coarse to fine, with a stage for each level. A detail that is given has its
/// coarse shape already, so it takes only the last stage.
void fit_detail(const Problem& problem, const Field& start, const Plan& plan, Run& run) {
  // A coarser lattice than this many cells would do too little to be worth a stage.
  constexpr int kCoarsestCells = 8;
  // The steps so far follow this power of the stages so far. A coarse stage that goes on for long
  // only overfits, so the last of seven takes a quarter of the run.
  constexpr double kStepsExponent = 2;
  // A Gaussian's deviation is about this many cells of the B-spline that is most like it.
  constexpr double kSigmaPerCell = 0.6;
  const DetailLattice& lattice = problem.shape.detail;
  int coarsest = plan.finest_detail;
  while (start.detail.empty() &&
         max_of(lattice.columns, lattice.rows) >> (coarsest + 1) >= kCoarsestCells)
    ++coarsest;
  const int count = coarsest - plan.finest_detail + 1;

  PlanState& at = run.plan_state();
  if (at.detail_turn == 0) run.return_to_best();
  double finest_bump = kInfinity;
  const double sigma_per_radius = problem.step_rules({}).sigma_per_radius;
  for (const Bump& bump : run.field().bumps)
    finest_bump = min_of(finest_bump,
                         min_of(bump.radius_u, bump.radius_v) * sigma_per_radius / kSigmaPerCell);
  while (at.detail_turn < count && !run.is_over()) {
    const int turn = at.detail_turn++;
    const bool is_last = at.detail_turn == count;
    at.detail_level = coarsest - turn;
    run.set_form(is_last ? LossForm{}
                         : LossForm{1 - static_cast<double>(turn) / (count - 1),
                                    min_of(lattice.cell_at(at.detail_level), finest_bump)});
    const auto steps_before = [&](int stage) {
      return static_cast<int>(plan.detail_steps *
                              std::pow(static_cast<double>(stage) / count, kStepsExponent));
    };
    run.descend(Method::kLbfgs, steps_before(turn + 1) - steps_before(turn));
  }
}

/// Says why growth that ran to its end stopped.
StopReason stop_reason_of(const GrowthRules& rules, const PlanState& at) {
  if (at.enough) return StopReason::kRmse;
  if (at.is_on_plateau) return StopReason::kPlateau;
  return rules.until_rmse || rules.plateau ? StopReason::kCount : StopReason::kSteps;
}

}  // namespace

Solution optimize(const Problem& problem, const Field& start, const Plan& plan,
                  Objective& objective, const Observer& observer,
                  const std::optional<Checkpoint>& resume_from) {
  Run run(problem, start, plan, objective, observer);
  const bool has_detail = problem.shape.detail.exists();
  if (resume_from && resume_from->plan.detail_turn > 0) {
    run.resume(*resume_from);
  } else if (!has_detail || plan.steps > 0 || plan.growth) {
    fit_bumps(problem, start, plan, run, resume_from);
  }
  if (has_detail) fit_detail(problem, start, plan, run);
  Solution solution = run.finish();
  if (plan.growth && !run.is_over())
    solution.stop_reason = stop_reason_of(*plan.growth, run.plan_state());
  return solution;
}

}  // namespace bumpfit
