#include "core/geometry/spikes.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/neighbours.hpp"

namespace bumpfit {
namespace {

/// This is Hampel's test. around(i) returns the heights of a sample and of its neighbours.
template <class Around>
std::size_t drop_outliers(std::vector<double>& heights, const Around& around) {
  // A spike lies this many median deviations from its neighbours' median.
  constexpr double kDeviations = 20;
  // It is also this share of the whole range away, so that noise on level ground stays.
  constexpr double kLeastShare = 0.1;
  const double least = kLeastShare * range_of(heights).size();
  std::vector<double> kept = heights;
  parallel_for(heights.size(), [&](std::size_t i) {
    if (std::isnan(heights[i])) return;
    std::vector<double> near = around(i);
    std::erase_if(near, [](double height) { return std::isnan(height); });
    if (near.empty() || !(range_of(near).size() > least)) return;
    const double middle = quantile(near, 0.5);
    for (double& height : near) height = std::abs(height - middle);
    if (std::abs(heights[i] - middle) > std::max(least, kDeviations * quantile(near, 0.5)))
      kept[i] = NAN;
  });
  const auto count =
      std::ranges::count_if(heights, is_finite) - std::ranges::count_if(kept, is_finite);
  heights = std::move(kept);
  return static_cast<std::size_t>(count);
}

}  // namespace

std::size_t drop_spikes(Raster& raster) {
  return drop_outliers(raster.values, [&](std::size_t i) {
    const std::size_t row = i / raster.columns;
    const std::size_t column = i % raster.columns;
    std::vector<double> near;
    for (std::size_t y = std::max<std::size_t>(row, 1) - 1; y < std::min(row + 2, raster.rows);
         ++y) {
      for (std::size_t x = std::max<std::size_t>(column, 1) - 1;
           x < std::min(column + 2, raster.columns); ++x)
        near.push_back(raster.values[y * raster.columns + x]);
    }
    return near;
  });
}

std::size_t drop_spikes(Cloud& cloud) {
  constexpr std::size_t kAround = 9;
  const Neighbours neighbours(cloud.points);
  return drop_outliers(cloud.heights, [&](std::size_t i) {
    return mapped(neighbours.nearest(cloud.points[i], kAround),
                  [&](const Neighbour& other) { return cloud.heights[other.index]; });
  });
}

}  // namespace bumpfit
