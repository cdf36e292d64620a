#include "core/geometry/hilltops.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/disjoint_sets.hpp"

namespace bumpfit {
namespace {

/// At the raster's edge a side is i itself.
std::array<Index, 4> sides_of(const Raster& raster, Index i) {
  const auto columns = static_cast<Index>(raster.columns);
  return {i % columns > 0 ? i - 1 : i, (i + 1) % columns > 0 ? i + 1 : i,
          i >= columns ? i - columns : i, i + columns < raster.values.size() ? i + columns : i};
}

/// Returns the prominence of each sample that is a peak, and 0 for the others. As a water level
/// falls, islands appear and meet, and of two that meet the lower one ends. A peak that gaps cut
/// off from all higher ones stands on the lowest sample of its island.
std::vector<double> prominences(const Raster& raster) {
  // Heights are sorted into this many levels, which takes a time in proportion to their number.
  // More would scatter each level's samples beyond what the cache holds.
  constexpr int kLevels = 512;
  const std::vector<double>& heights = raster.values;
  const Range range = range_of(heights);
  const Groups order = group_by(heights.size(), kLevels + 1, [&](std::size_t i) {
    if (std::isnan(heights[i])) return kLevels;
    return floor_within((range.high - heights[i]) / range.size() * kLevels, 0, kLevels - 1);
  });
  DisjointSets islands(heights.size());
  std::vector<bool> is_dry(heights.size());
  std::vector<double> result(heights.size());
  for (const Index i : std::span(order.places).first(order.first[kLevels])) {
    is_dry[i] = true;
    for (const Index side : sides_of(raster, i)) {
      if (!is_dry[side]) continue;
      Index high = islands.root(side);
      Index low = islands.root(i);
      if (heights[low] > heights[high]) std::swap(high, low);
      for (const Index peak : {high, low}) result[peak] = heights[peak] - heights[i];
      islands.join(high, low);
    }
  }
  return result;
}

/// Returns the samples that connect to a peak above a level. `is_taken` is false before and after.
std::vector<Index> samples_above(const Raster& raster, Index peak, double level,
                                 std::vector<bool>& is_taken) {
  is_taken[peak] = true;
  std::vector<Index> samples = connected_samples(raster, peak, [&](Index i) {
    if (is_taken[i] || !(raster.values[i] > level)) return false;
    is_taken[i] = true;
    return true;
  });
  for (const Index i : samples) is_taken[i] = false;
  return samples;
}

std::optional<Conic> fitting_paraboloid(const Raster& raster, const std::vector<Index>& samples) {
  // A lenslet's top leaves far less than this share of its variance, and a pyramid's more.
  constexpr double kMostUnexplained = 0.08;
  const auto place = [&](Index i) {
    const std::size_t row = i / raster.columns;
    return Point{static_cast<double>(i % raster.columns), static_cast<double>(row)};
  };
  const Point peak = place(samples[0]);
  NormalEquations equations;
  equations.pull(Conic::kConstant, 0, 1);
  double mean = 0;
  for (const Index i : samples) {
    const Point d = place(i) - peak;
    equations.add({d.x, d.y, 1, -dot(d, d) / 2, 0}, raster.values[i]);
    mean += raster.values[i] / static_cast<double>(samples.size());
  }
  const auto [along_x, along_y, height, curvature, unused] = equations.solution();
  const Point shift = 1 / curvature * Point{along_x, along_y};
  // A slope fits too, with a vertex that lies far off.
  if (!(dot(shift, shift) < static_cast<double>(samples.size()))) return std::nullopt;
  const Conic fit{peak + shift, height + curvature * dot(shift, shift) / 2, curvature, -1};
  double left = 0;
  double variance = 0;
  for (const Index i : samples) {
    left += std::pow(raster.values[i] - fit.height_at(place(i)), 2);
    variance += std::pow(raster.values[i] - mean, 2);
  }
  return curvature > 0 && left < kMostUnexplained * variance ? std::optional(fit) : std::nullopt;
}

/// Returns the median of a property by the hilltops' weights.
double typical_of(const std::vector<Hilltop>& hilltops, double (*property)(const Hilltop&)) {
  auto pairs =
      mapped(hilltops, [&](const Hilltop& h) { return std::pair(property(h), h.weight()); });
  std::ranges::sort(pairs);
  double left = sum_of(mapped(hilltops, &Hilltop::weight)) / 2;
  return std::ranges::find_if(pairs, [&](const auto& pair) { return (left -= pair.second) <= 0; })
      ->first;
}

}  // namespace

std::vector<Hilltop> find_hilltops(const Raster& heights) {
  // Peaks under this share of the heights' range are not worth a fit.
  constexpr double kLeastRangeShare = 0.01;
  // Noise and waviness stay under this share of the typical prominence.
  constexpr double kLeastProminenceShare = 0.1;
  // Dust stays under this share of the typical area.
  constexpr double kLeastAreaShare = 0.07;
  // Fewer samples would fit a paraboloid by chance.
  constexpr std::size_t kLeastSamples = 12;
  const std::vector<double> rises = prominences(heights);
  const double least = kLeastRangeShare * range_of(heights.values).size();
  std::vector<bool> is_taken(rises.size());
  std::vector<Hilltop> hilltops;
  for (Index peak = 0; peak < rises.size(); ++peak) {
    // The highest peaks stand over their neighbours' passes, so less and less of them is tried.
    for (int halved = 0; std::ldexp(rises[peak], -halved) > least; ++halved) {
      const double rise = std::ldexp(rises[peak], -halved);
      auto samples = samples_above(heights, peak, heights.values[peak] - rise / 2, is_taken);
      if (samples.size() < kLeastSamples) break;
      if (const auto paraboloid = fitting_paraboloid(heights, samples)) {
        hilltops.push_back({*paraboloid, std::move(samples), rise});
        break;
      }
    }
  }
  if (hilltops.empty()) return {};
  const double prominence = typical_of(hilltops, [](const Hilltop& h) { return h.prominence; });
  const double curvature =
      typical_of(hilltops, [](const Hilltop& h) { return h.paraboloid.curvature; });
  const auto area_of = [](const Hilltop& h) { return static_cast<double>(h.samples.size()); };
  const double area = typical_of(hilltops, area_of);
  std::erase_if(hilltops, [&](const Hilltop& h) {
    return area_of(h) < kLeastAreaShare * area ||
           h.prominence < kLeastProminenceShare * prominence ||
           std::abs(std::log(h.paraboloid.curvature / curvature)) > std::log(kMostCurvatureRatio);
  });
  return hilltops;
}

std::vector<Index> connected_samples(const Raster& raster, Index start,
                                     const std::function<bool(Index)>& takes) {
  std::vector<Index> samples = {start};
  for (std::size_t k = 0; k < samples.size(); ++k) {
    for (const Index side : sides_of(raster, samples[k])) {
      if (takes(side)) samples.push_back(side);
    }
  }
  return samples;
}

Raster median_filtered(const Raster& raster) {
  Raster result = raster;
  parallel_for(raster.rows, [&](std::size_t row) {
    for (std::size_t column = 0; column < raster.columns; ++column) {
      std::array<double, 9> near{};
      std::size_t count = 0;
      for (std::size_t y = row - (row > 0 ? 1 : 0); y < std::min(row + 2, raster.rows); ++y) {
        for (std::size_t x = column - (column > 0 ? 1 : 0);
             x < std::min(column + 2, raster.columns); ++x) {
          const double value = raster.values[y * raster.columns + x];
          if (!std::isnan(value)) near[count++] = value;
        }
      }
      if (count == 0) continue;
      std::nth_element(near.begin(), near.begin() + count / 2, near.begin() + count);
      result.values[row * raster.columns + column] = near[count / 2];
    }
  });
  return result;
}

}  // namespace bumpfit
