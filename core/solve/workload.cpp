#include "core/solve/solve.hpp"

namespace bumpfit {
namespace {

/// A facet takes as long as this many pairs.
constexpr double kPairsPerFacet = 100;
/// The CPU interpolates a wide Gaussian, for at most the cost of about this many pairs.
constexpr double kMostPairsOfAGaussian = 20'000;
/// A GPU samples one on at most this many points, but only once all bumps have this many pairs.
constexpr double kMostGpuPairsOfAGaussian = 65'000;
constexpr double kMostGpuPairsWithoutPatches = 0x1p28;

// These were counted on the emulated device.
constexpr double kPlainLaunches = 7;
constexpr double kPictureLaunches = 60;  ///< A wait within a launch counts as one.
constexpr double kGpuBytesPerVertex = 35;
constexpr double kGpuBytesPerFacet = 200;
/// Most of this is the history of the polish.
constexpr double kGpuBytesPerBump = 2700;
constexpr double kGpuBytesPerAmplitude = 300;

}  // namespace

Workload workload_of(const Design& design) {
  const Problem& problem = design.problem;
  const FieldShape& shape = problem.shape;
  const auto vertices = static_cast<double>(problem.points.size());
  Workload workload{static_cast<double>(design.spec.optimizer.steps.value_or(0))};
  if (design.spec.grow && design.spec.grow->count > design.start.bumps.size()) {
    const auto grown = static_cast<double>(design.spec.grow->count - design.start.bumps.size());
    workload.all_pairs = vertices * grown;
    workload.cpu_pairs = workload.gpu_pairs = vertices * std::min(grown, kPairsPerGrownVertex);
  }
  const auto bumps =
      static_cast<double>(std::max(problem.room_for_bumps, design.start.bumps.size()));
  const double reach = shape.reach() * shape.stretch;
  const bool is_interpolated =
      shape.profile == kProfileId<Gaussian> && shape.reduce == Reduce::kSum;
  for (const Bump& bump : design.start.bumps) {
    const double footprint = kPi * reach * reach * bump.radius_u * bump.radius_v;
    const double pairs = vertices * std::min(footprint / design.domain.area, 1.0);
    workload.all_pairs += vertices;
    workload.gpu_pairs += pairs;
    workload.cpu_pairs += is_interpolated ? std::min(pairs, kMostPairsOfAGaussian) : pairs;
  }
  if (is_interpolated) {
    workload.gpu_pairs = std::min(workload.gpu_pairs, std::max(kMostGpuPairsWithoutPatches,
                                                               kMostGpuPairsOfAGaussian * bumps));
  }
  double facets = 0;
  for (const Term& term : problem.losses) facets += term.hints.facets;
  // A detail costs about a tenth of a facet at each vertex.
  const double other_pairs =
      kPairsPerFacet * (facets + (shape.detail.exists() ? vertices / 10 : 0));
  workload.cpu_pairs += other_pairs;
  workload.gpu_pairs += other_pairs;
  workload.launches = facets > 0 || shape.detail.exists() ? kPictureLaunches : kPlainLaunches;
  workload.gpu_bytes = kGpuBytesPerVertex * vertices + kGpuBytesPerFacet * facets +
                       kGpuBytesPerBump * bumps +
                       kGpuBytesPerAmplitude * static_cast<double>(shape.detail.size());
  return workload;
}

}  // namespace bumpfit
