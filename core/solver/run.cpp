#include "core/solver/run.hpp"

#include <algorithm>
#include <span>

namespace bumpfit {
namespace {

constexpr double kSecondsBetweenReports = 0.05;
/// In units of the target's range. Taller bumps are of use only in pairs that cancel.
constexpr double kTallestBump = 1.5;

}  // namespace

Run::Run(const Problem& problem, const Field& start, Backend& backend, const SolverOptions& options)
    : problem_(problem),
      backend_(backend),
      options_(options),
      next_checkpoint_(options.checkpoint_seconds),
      best_{start} {
  state_.field = start;
  if (options.polish || options.growth) limit_amplitudes();
}

void Run::limit_amplitudes() {
  const HeightLoss* target = problem_.leading_height_loss();
  // A picture may ask for heights that the target knows nothing of.
  if (target == nullptr || std::ranges::any_of(problem_.losses, &Loss::shows_picture)) return;
  // The range takes in the plane, which the user may have fixed far from the target.
  const PlaneFrame plane = frame_of(state_.field.plane, problem_.scales);
  Range rises{0, 0};
  for (std::size_t i = 0; i < problem_.points.size(); ++i) {
    if (target->counts[i] == 0) continue;
    const double rise = target->goal[i] - plane.level - dot(plane.slope, problem_.points[i]);
    rises.include(rise);
  }
  const double peak = std::abs(problem_.shape.peak());
  most_amplitude_ = kTallestBump * (rises.high - rises.low) * problem_.scales.height / peak;
  for (Bump& bump : state_.field.bumps) {
    bump.limits.most_amplitude = std::max(most_amplitude_, std::abs(bump.amplitude));
  }
}

void Run::descend(Descent descent, int steps) {
  if (is_over()) return;
  state_.progress.best_objective = kInfinity;
  schedule_ = {rate_share_ * options_.learning_rate, steps, step(), descent, blur_};
  backend_.load(state_, schedule_);
  end_stretch();
}

void Run::resume() {
  if (!options_.resume_from) return;
  const Checkpoint& from = *options_.resume_from;
  state_ = from.state;
  schedule_ = from.schedule;
  blur_ = from.schedule.blur;
  course_ = from.course;
  best_ = from.best;
  solution_.history = from.history;
  rate_share_ = from.rate_share;
  earlier_seconds_ = from.seconds;
  backend_.load(state_, schedule_);
  if (from.polish) backend_.restore_polish(*from.polish);
  end_stretch();
}

void Run::save_checkpoint() {
  const Stopwatch timer;
  RunState state = backend_.save();
  if (!state.progress.finite || !std::ranges::all_of(state.field.bumps, is_sound)) return;
  options_.on_checkpoint({std::move(state), backend_.save_polish(), schedule_, course_, best_,
                          solution_.history, rate_share_, earlier_seconds_ + whole_.seconds()});
  next_checkpoint_ =
      whole_.seconds() + (options_.checkpoint_seconds > 0
                              ? std::max(options_.checkpoint_seconds, 10 * timer.seconds())
                              : 0);
}

void Run::end_stretch() {
  take_steps(schedule_.first_step + schedule_.steps);
  last_losses_ = backend_.settle();
  state_ = backend_.save();
  if (!state_.progress.finite) {
    solution_.stop_reason = StopReason::kNotFinite;
    last_losses_.clear();
  }
  if (blur_ > 0 && is_finite(state_.progress.best_objective)) {
    backend_.load_field(state_.best);
    state_.progress.best_objective = problem_.objective(backend_.settle());
  }
  const bool is_allowed = !options_.growth || state_.best.bumps.size() <= options_.growth->count;
  if (is_allowed && state_.progress.best_objective <= best_.objective &&
      is_finite(state_.progress.best_objective)) {
    best_ = latest();
  }
  if (schedule_.descent != Descent::kSteadyAdam) state_.field = state_.best;
}

/// Batches are sized by the clock, which changes when we look but not what is computed.
void Run::take_steps(int until) {
  for (Progress progress = state_.progress; progress.step < until && progress.finite;) {
    const Stopwatch timer;
    const int asked = std::min(batch_, until - progress.step);
    const std::vector<double> rows = backend_.advance(asked);
    solution_.history.insert(solution_.history.end(), rows.begin(), rows.end());
    progress = backend_.progress();
    batch_ = timer.seconds() < kSecondsBetweenReports ? 2 * asked : asked / 2;
    batch_ = std::clamp(batch_, 1, Backend::kMostStepsAtOnce);
    if (rows.empty()) continue;
    const double objective = problem_.objective(std::span(rows).last(problem_.losses.size()));
    const bool stops = options_.on_progress &&
                       !options_.on_progress({progress.step, std::max(options_.steps, until),
                                              objective, state_.field.bumps.size()});
    if (options_.on_checkpoint && (stops || whole_.seconds() >= next_checkpoint_))
      save_checkpoint();
    if (stops) {
      solution_.stop_reason = StopReason::kInterrupted;
      return;
    }
  }
}

Snapshot Run::latest() const {
  return {state_.best, state_.progress.best_step, state_.progress.best_objective};
}

void Run::restart(std::vector<Bump> bumps, double rate_share) {
  set_bumps(std::move(bumps));
  state_.bump_memory.clear();
  rate_share_ = rate_share;
}

void Run::return_to_best() {
  if (state_.field == best_.field) return;
  state_.field = best_.field;
  state_.bump_memory.clear();
}

void Run::remove_bumps(const std::vector<Index>& doomed) {
  std::vector<bool> stays(state_.field.bumps.size(), true);
  for (const Index i : doomed) stays[i] = false;
  state_.bump_memory.resize(stays.size());
  std::size_t kept = 0;
  for (std::size_t i = 0; i < stays.size(); ++i) {
    if (!stays[i]) continue;
    state_.field.bumps[kept] = state_.field.bumps[i];
    state_.bump_memory[kept++] = state_.bump_memory[i];
  }
  state_.field.bumps.resize(kept);
  state_.bump_memory.resize(kept);
}

double Run::objective_of(const Field& field) {
  backend_.load_field(field, {.blur = blur_});
  return problem_.objective(backend_.settle());
}

std::vector<double> Run::rise_gradient() {
  backend_.load_field(state_.field, {.blur = blur_});
  return backend_.rise_gradient();
}

Solution Run::finish() {
  solution_.history.insert(solution_.history.end(), last_losses_.begin(), last_losses_.end());
  solution_.field = std::move(best_.field);
  solution_.steps = step();
  solution_.best_step = best_.step;
  solution_.seconds = earlier_seconds_ + whole_.seconds();
  return std::move(solution_);
}

}  // namespace bumpfit
