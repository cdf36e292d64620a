// A rough size of a job, for choosing a device.
#pragma once

namespace bumpfit {

struct Job;

/// About how many grown bumps reach a vertex, whatever their number.
inline constexpr double kPairsPerGrownVertex = 50;

/// Pairs are per step.
struct Workload {
  double steps = 0;
  double all_pairs = 0;
  double near_pairs = 0;  ///< as many as take the CPU's tiled engine as long
};

Workload workload_of(const Job& job);

}  // namespace bumpfit
