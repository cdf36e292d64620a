#include "core/engine/scores.hpp"

#include <algorithm>
#include <cmath>

#include "core/exec/host_executor.hpp"
#include "core/field/exact_heights.hpp"

namespace bumpfit {

Scores score(const Problem& problem, const Field& field) {
  const Scales& scales = problem.scales;
  Scores scores{exact_heights(problem.shape, field, scales.origin, problem.points),
                std::vector<double>(problem.losses.size())};
  std::vector<double> rises = scores.heights;
  for (double& rise : rises) rise = (rise - scales.datum) / scales.height;
  std::vector<double> unused_gradient(rises.size());
  std::vector<BumpFrame> frames;
  if (problem.acts_on_centers()) {
    for (const Bump& bump : field.bumps) frames.push_back(frame_of(bump, problem.rules()));
  }
  std::vector<Point> unused_pulls(frames.size());
  HostExecutor exec;
  for (std::size_t k = 0; k < problem.losses.size(); ++k) {
    const auto stage = make_stage<double>(exec, problem.losses[k]);
    const View<double> value{&scores.losses[k], 1};
    stage->run({rises.data(), rises.size()}, {unused_gradient.data(), rises.size()}, value);
    stage->run_on_bumps({frames.data(), frames.size()}, {unused_pulls.data(), frames.size()},
                        value);
  }
  return scores;
}

std::vector<double> height_errors(const Problem& problem, const HeightLoss& loss,
                                  std::span<const double> heights) {
  const Scales& scales = problem.scales;
  std::vector<double> errors(heights.size(), NAN);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (loss.counts[i] > 0) errors[i] = heights[i] - scales.datum - loss.goal[i] * scales.height;
  }
  return errors;
}

HeightError summarize(std::span<const double> errors) {
  HeightError summary;
  double squares = 0;
  for (const double error : errors) {
    if (std::isnan(error)) {
      ++summary.missing;
    } else {
      squares += error * error;
      summary.max_error = std::max(summary.max_error, std::abs(error));
    }
  }
  summary.rmse = std::sqrt(squares / static_cast<double>(errors.size() - summary.missing));
  return summary;
}

}  // namespace bumpfit
