#include "core/solve/run.hpp"

#include <algorithm>

namespace bumpfit {
namespace {

constexpr double kSecondsBetweenReports = 0.05;
/// Bumps taller than this many times the target's range are of use only in pairs that cancel.
constexpr double kTallestBump = 1.5;

}  // namespace

Run::Run(const Problem& problem, const Field& start, const Plan& plan, Objective& objective,
         const Observer& observer)
    : problem_(problem),
      plan_(plan),
      objective_(objective),
      optimizer_(objective.make_optimizer()),
      observer_(observer),
      state_{start},
      best_{start} {
  if (plan.polish || plan.growth) limit_amplitudes();
  release_table();
}

/// A table that is to be fitted waits for growth's rounds, whose first few bumps would bend it to
/// their own needs.
void Run::release_table() {
  if (plan_.growth && plan_state_.phase <= PlanState::Phase::kRounds) return;
  if (state_.field.table.empty()) state_.field.table = problem_.shape.samples;
}

void Run::limit_amplitudes() {
  const HeightTarget* target = problem_.height_target();
  // A picture may ask for heights that the target knows nothing of.
  if (target == nullptr || problem_.any(&Term::reads_facets)) return;
  // The range takes in the plane, which the user may have fixed far from the target.
  const PlaneFrame plane = frame_of(state_.field.plane, problem_.scales);
  Range displacements{0, 0};
  for (std::size_t i = 0; i < problem_.points.size(); ++i) {
    if (target->mask[i] == 0) continue;
    displacements.include(target->target[i] - plane.level - dot(plane.slope, problem_.points[i]));
  }
  const double peak = std::abs(problem_.shape.peak());
  most_amplitude_ = kTallestBump * displacements.size() * problem_.scales.height / peak;
  for (Bump& bump : state_.field.bumps) {
    bump.limits.most_amplitude = std::max(most_amplitude_, std::abs(bump.amplitude));
  }
}

void Run::set_form(LossForm form) {
  if (!problem_.can_relax() && form.tolerance == 0) form = {};
  const bool is_comparable = form.tolerance > 0 && form.feature_size == form_.feature_size;
  if (form_.tolerance > 0 && !is_comparable && is_finite(best_.objective))
    best_.objective = objective_of(best_.field, form);
  form_ = form;
}

void Run::descend(Method method, int steps) {
  if (is_over()) return;
  release_table();
  state_.progress.best_objective = kInfinity;
  schedule_ = {rate_share_ * plan_.learning_rate, steps, step(), method};
  take_stage();
}

void Run::resume(const Checkpoint& from) {
  state_ = from.state;
  schedule_ = from.schedule;
  form_ = from.form;
  plan_state_ = from.plan;
  best_ = from.best;
  solution_.history = from.history;
  rate_share_ = from.rate_share;
  earlier_seconds_ = from.seconds;
  if (from.has_other_losses && (problem_.can_relax() || !problem_.fade.empty())) {
    const auto renew = [&](double& objective, const Field& field, LossForm form) {
      if (is_finite(objective)) objective = objective_of(field, form);
    };
    renew(best_.objective, best_.field, {});
    renew(state_.progress.best_objective, state_.best(problem_), form_);
  }
  take_stage();
}

std::optional<Checkpoint> Run::checkpoint() {
  OptimizerState state = optimizer_->save(true);
  if (!state.progress.finite || !std::ranges::all_of(state.field.bumps, is_computable)) return {};
  return Checkpoint{std::move(state),
                    schedule_,
                    form_,
                    plan_state_,
                    best_,
                    solution_.history,
                    rate_share_,
                    earlier_seconds_ + whole_.seconds()};
}

void Run::take_stage() {
  objective_.set_form(form_);
  if (plan_state_.detail_turn > 0) {
    optimizer_.reset();
    optimizer_ = objective_.make_detail_optimizer(plan_state_.detail_level);
  }
  optimizer_->start(state_, schedule_);
  take_steps(schedule_.first_step + schedule_.steps);
  last_losses_ = optimizer_->conclude();
  state_ = optimizer_->save(false);
  if (!state_.progress.finite) {
    solution_.stop_reason = StopReason::kNotFinite;
    last_losses_.clear();
  }
  latest_ = {state_.best(problem_), state_.progress.best_step, state_.progress.best_objective};
  // The next stage of the detail goes on from this one, and a look at the exact losses is costly.
  is_latest_offered_ = false;
  if (plan_state_.detail_turn == 0 || form_ == LossForm{}) offer_latest();
  if (schedule_.method != Method::kSteadyAdam) state_.field = latest_.field;
  state_.corrections.clear();
}

void Run::offer_latest() {
  if (std::exchange(is_latest_offered_, true)) return;
  double& lowest = latest_.objective;
  if (form_ != LossForm{} && form_.tolerance == 0 && is_finite(lowest))
    lowest = objective_of(latest_.field, {});
  const bool is_allowed = !plan_.growth || state_.field.bumps.size() <= plan_.growth->count;
  if (is_allowed && lowest <= best_.objective && is_finite(lowest)) best_ = latest_;
}

/// Batches are sized by the clock, which changes when the observer looks but not what is computed.
void Run::take_steps(int until) {
  for (Progress progress = state_.progress; progress.step < until && progress.finite;) {
    const Stopwatch timer;
    const int asked = std::min(batch_, until - progress.step);
    const std::vector<double> rows = optimizer_->advance(asked);
    solution_.history.insert(solution_.history.end(), rows.begin(), rows.end());
    progress = optimizer_->progress();
    batch_ = timer.seconds() < kSecondsBetweenReports ? 2 * asked : asked / 2;
    batch_ = std::clamp(batch_, 1, observer_.sees_every_step ? 1 : Schedule::kMostStepsAtOnce);
    if (rows.empty() || !observer_.on_step) continue;
    const std::span losses = std::span(rows).last(problem_.losses.size());
    if (observer_.on_step({progress.step, std::max(plan_.steps + plan_.detail_steps, until), losses,
                           problem_.objective(losses), state_.field.bumps.size(),
                           [this] { return optimizer_->save(false).present(problem_); },
                           [this] { return checkpoint(); }}))
      continue;
    solution_.stop_reason = StopReason::kInterrupted;
    return;
  }
}

void Run::restart(std::vector<Bump> bumps, double rate_share) {
  set_bumps(std::move(bumps));
  state_.bumps.adam.clear();
  rate_share_ = rate_share;
}

void Run::return_to_best() {
  if (state_.field == best_.field) return;
  state_.field = best_.field;
  state_.bumps.adam.clear();
}

void Run::remove_bumps(const std::vector<Index>& removed) {
  std::vector<bool> stays(state_.field.bumps.size(), true);
  for (const Index i : removed) stays[i] = false;
  state_.bumps.adam.resize(stays.size());
  state_.field.bumps = kept_where(state_.field.bumps, [&](Index i) -> bool { return stays[i]; });
  state_.bumps.adam = kept_where(state_.bumps.adam, [&](Index i) -> bool { return stays[i]; });
}

void Run::swap_bumps(Index a, Index b) {
  state_.bumps.adam.resize(state_.field.bumps.size());
  std::swap(state_.field.bumps[a], state_.field.bumps[b]);
  std::swap(state_.bumps.adam[a], state_.bumps.adam[b]);
}

double Run::objective_after_step(double rate_share) {
  objective_.set_form({});
  optimizer_->start(state_, {rate_share * plan_.learning_rate, 1, step(), Method::kSteadyAdam});
  optimizer_->advance(1);
  return problem_.objective(optimizer_->conclude());
}

void Run::load(const Field& field, LossForm form) {
  objective_.set_form(form);
  objective_.set_field(field);
}

double Run::objective_of(const Field& field, LossForm form) {
  load(field, form);
  return problem_.objective(objective_.losses());
}

std::vector<float> Run::displacement_gradient() {
  load(state_.field, form_);
  return objective_.displacement_gradient();
}

std::vector<double> Run::worths() {
  // This many points follow a lenslet's light through its focus and out again.
  constexpr int kPoints = 12;
  const std::vector<Bump>& bumps = state_.field.bumps;
  std::vector<double> worths(bumps.size());
  Field scaled = state_.field;
  for (int k = 0; k < kPoints; ++k) {
    for (std::size_t i = 0; i < bumps.size(); ++i)
      scaled.bumps[i].amplitude = (k + 0.5) / kPoints * bumps[i].amplitude;
    load(scaled, form_);
    const Evaluation at = objective_.evaluate();
    for (std::size_t i = 0; i < bumps.size(); ++i)
      worths[i] -= at.bumps[i].amplitude * bumps[i].amplitude / kPoints;
  }
  return worths;
}

Solution Run::finish() {
  offer_latest();
  solution_.history.insert(solution_.history.end(), last_losses_.begin(), last_losses_.end());
  solution_.field = with_starting_peak(std::move(best_.field), problem_);
  solution_.steps = step();
  solution_.best_step = best_.step;
  solution_.seconds = earlier_seconds_ + whole_.seconds();
  return std::move(solution_);
}

}  // namespace bumpfit
