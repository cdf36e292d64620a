#include "core/inspect/triangle_weights.hpp"

#include <numeric>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"

namespace bumpfit {

std::vector<double> triangle_weights(const Design& design, std::span<const double> heights,
                                     std::span<const Triangle> triangles) {
  const double level = quantile({heights.begin(), heights.end()}, 0.5);
  std::vector<double> shares = mapped(triangles, [&](const Triangle& t) {
    return std::abs(twice_area(design.problem.points, t) *
                    ((heights[t[0]] + heights[t[1]] + heights[t[2]]) / 3 - level));
  });
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  const Range range = range_of(heights);
  const bool is_level = range.size() <= 1e-9 * std::max(std::abs(level), design.domain.spacing);
  for (double& share : shares) share = is_level ? 0 : share / total;
  return shares;
}

}  // namespace bumpfit
