// Summaries of values.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace bumpfit {

double sum_of(const auto& values) { return std::accumulate(values.begin(), values.end(), 0.0); }
inline double mean_of(const std::vector<double>& values) {
  return sum_of(values) / static_cast<double>(values.size());
}
inline double sum_of_products(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Returns the value that this share of the values lie below. There must be some, and no NaN.
inline double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

/// Returns the deviation of normal noise about 0 from its median size, which outliers do not sway.
inline double robust_deviation(std::vector<double> residuals) {
  for (double& residual : residuals) residual = std::abs(residual);
  return 1.4826 * quantile(std::move(residuals), 0.5);
}

}  // namespace bumpfit
