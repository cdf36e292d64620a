#include "core/check/self_check.hpp"

#include <algorithm>

namespace bumpfit {
namespace {

constexpr int kSteps = 3;
/// Adam's first steps have the gradient's sign and not its size, so they magnify rounding.
constexpr double kStepsFactor = 100;

std::vector<TrialSpec> all_trials() {
  std::vector<TrialSpec> specs = field_trials();
  for (std::size_t i = 0, count = specs.size(); i < count; ++i) {
    specs.push_back(specs[i]);
    specs.back().smoothness = true;
    specs.back().norm = i % 2 == 0 ? Norm::kHuber : Norm::kL1;
  }
  specs.push_back({.elliptical = true, .relief = true});
  specs.push_back({.elliptical = true, .relief = true, .detail = 8, .is_ring = true});
  specs.push_back({.elliptical = true, .limits = true});
  specs.push_back({.elliptical = true, .normals = true});
  specs.push_back({.elliptical = true, .caustic_gap = 5, .is_measured = true});
  specs.push_back({.elliptical = true, .caustic_gap = 5, .detail = 11});
  specs.push_back({.caustic_gap = 5, .optics = TrialOptics::kLed, .detail = 11});
  specs.push_back({.reduce = Reduce::kMax, .caustic_gap = 5});
  for (const TrialOptics optics : {TrialOptics::kUpright, TrialOptics::kLamp, TrialOptics::kMirror})
    specs.push_back({.elliptical = true, .caustic_gap = 5, .optics = optics});
  specs.push_back({.elliptical = true, .vertices = 20011, .bumps = 9});
  specs.push_back({.elliptical = true, .vertices = 20011, .bumps = 9, .on_lattice = true});
  specs.push_back({.elliptical = true, .vertices = 257, .bumps = 601});
  return specs;
}

std::vector<double> losses_of_steps(Objective& objective, const Field& field) {
  const auto optimizer = objective.make_optimizer();
  std::vector<double> losses;
  for (const Method method : {Method::kAdam, Method::kLbfgs}) {
    optimizer->start({field}, {0.02, kSteps, 0, method});
    const std::vector<double> rows = optimizer->advance(kSteps);
    losses.insert(losses.end(), rows.begin(), rows.end());
  }
  if (field.detail.empty()) return losses;
  const auto of_detail = objective.make_detail_optimizer(1);
  of_detail->start({field}, {0, kSteps, 0, Method::kLbfgs});
  std::ranges::copy(of_detail->advance(kSteps), std::back_inserter(losses));
  return losses;
}

}  // namespace

SelfCheck self_check(const ObjectiveMaker& tested, const ObjectiveMaker& reference,
                     const Discrepancy& tolerance) {
  SelfCheck check;
  for (const TrialSpec& spec : all_trials()) {
    const Trial trial(spec);
    const auto ours = tested(trial.problem);
    const auto truth = reference(trial.problem);
    const Discrepancy gap = compare(*ours, *truth, trial.field);
    const double steps =
        relative_gap(losses_of_steps(*ours, trial.field), losses_of_steps(*truth, trial.field));
    ++check.trials;
    check.worst = {std::max(check.worst.heights, gap.heights),
                   std::max(check.worst.losses, gap.losses),
                   std::max(check.worst.gradient, gap.gradient)};
    check.steps = std::max(check.steps, steps);
    if (!(gap.heights <= tolerance.heights && gap.losses <= tolerance.losses &&
          gap.gradient <= tolerance.gradient && steps <= kStepsFactor * tolerance.losses)) {
      check.failures.push_back(describe(spec));
    }
  }
  return check;
}

}  // namespace bumpfit
