// Summaries of values that a few outliers do not change.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace bumpfit {

/// Returns the value that this share of the values lie below. There must be some, and no NaN.
inline double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace bumpfit
