// A field's losses in double, from the same heights that are exported.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/engine/problem.hpp"

namespace bumpfit {

/// In the mesh's units.
struct HeightError {
  double rmse = 0;
  double max_error = 0;
  std::size_t missing = 0;  ///< moving vertices without a target
};

struct Scores {
  std::vector<double> heights;  ///< of the field, per point
  std::vector<double> losses;   ///< before weighting
};

Scores score(const Problem& problem, const Field& field);

/// The field's height minus the one that the loss asks for; NaN where it asks for none.
std::vector<double> height_errors(const Problem& problem, const HeightLoss& loss,
                                  std::span<const double> heights);

HeightError summarize(std::span<const double> errors);

}  // namespace bumpfit
