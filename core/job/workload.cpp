#include "core/job/workload.hpp"

#include <algorithm>

#include "core/job/job.hpp"

namespace bumpfit {

Workload workload_of(const Job& job) {
  const auto vertices = static_cast<double>(job.problem.points.size());
  const double reach = job.problem.shape.reach() * job.problem.shape.stretch;
  constexpr double kPairsPerFacet = 100;  // that take as long
  Workload workload{static_cast<double>(job.config.optimizer.steps.value_or(0))};
  if (job.config.grow && job.config.grow->count > job.start.bumps.size()) {
    const auto grown = static_cast<double>(job.config.grow->count - job.start.bumps.size());
    workload.all_pairs = vertices * grown;
    workload.near_pairs = vertices * std::min(grown, kPairsPerGrownVertex);
  }
  // The CPU interpolates a wide Gaussian, for at most the cost of about this many pairs.
  const FieldShape& shape = job.problem.shape;
  const double most =
      shape.profile == kProfileId<Gaussian> && shape.reduce == Reduce::kSum ? 20'000 : kInfinity;
  for (const Bump& bump : job.start.bumps) {
    const double footprint = kPi * reach * reach * bump.radius_u * bump.radius_v;
    workload.all_pairs += vertices;
    workload.near_pairs += std::min(vertices * std::min(footprint / job.surface.area, 1.0), most);
  }
  for (const Loss& loss : job.problem.losses) {
    if (const auto* caustic = std::get_if<CausticLoss>(&loss.term)) {
      workload.near_pairs += kPairsPerFacet * static_cast<double>(caustic->rays.size());
    } else if (const auto* relief = std::get_if<ReliefLoss>(&loss.term)) {
      workload.near_pairs += kPairsPerFacet * static_cast<double>(relief->facets.size());
    }
  }
  return workload;
}

}  // namespace bumpfit
