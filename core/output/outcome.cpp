#include "core/output/outcome.hpp"

#include <algorithm>

namespace bumpfit {

Outcome assess(const Job& job, Solution solution) {
  const Problem& problem = job.problem;
  Scores last = score(problem, solution.field);
  if (!std::ranges::all_of(last.heights, is_finite) ||
      !std::ranges::all_of(last.losses, is_finite)) {
    throw InputError(job.config.file,
                     "the field's heights overflow; check the amplitudes, offset and tilt");
  }
  const std::vector<double> initial =
      solution.field == job.start ? last.losses : score(problem, job.start).losses;

  Outcome outcome;
  for (std::size_t k = 0; k < problem.losses.size(); ++k) {
    outcome.losses.push_back({initial[k], last.losses[k], {}});
    if (const HeightLoss* loss = problem.losses[k].height()) {
      outcome.losses.back().error = summarize(height_errors(problem, *loss, last.heights));
    }
  }
  if (solution.history.empty()) solution.history = initial;
  const auto [low, high] = std::ranges::minmax(last.heights);
  outcome.peak_to_valley = high - low;
  outcome.heights = std::move(last.heights);
  outcome.solution = std::move(solution);
  return outcome;
}

}  // namespace bumpfit
