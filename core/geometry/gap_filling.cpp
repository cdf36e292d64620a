#include "core/geometry/gap_filling.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/geometry/neighbours.hpp"

namespace bumpfit {
namespace {

/// Each sample is the mean of those of its four that have a value.
Raster halved_over_gaps(const Raster& fine) {
  Raster coarse{(fine.columns + 1) / 2, (fine.rows + 1) / 2, {}};
  coarse.values.resize(coarse.columns * coarse.rows);
  std::vector<double> counts(coarse.values.size());
  for (std::size_t i = 0; i < fine.values.size(); ++i) {
    if (std::isnan(fine.values[i])) continue;
    const std::size_t k = i / fine.columns / 2 * coarse.columns + i % fine.columns / 2;
    coarse.values[k] += fine.values[i];
    ++counts[k];
  }
  for (std::size_t k = 0; k < counts.size(); ++k)
    coarse.values[k] = counts[k] > 0 ? coarse.values[k] / counts[k] : NAN;
  return coarse;
}

/// Solves Laplace's equation in the gaps, from the coarsest level of a pyramid to the finest.
void stretch_membrane(Raster& raster) {
  // These smooth away what a level cannot take from the one above.
  constexpr int kSweeps = 24;
  const std::size_t columns = raster.columns;
  const std::size_t rows = raster.rows;
  std::vector<double>& values = raster.values;
  std::vector<Index> gaps = all_indices(values.size());
  std::erase_if(gaps, [&](Index i) { return !std::isnan(values[i]); });
  if (gaps.empty()) return;
  Raster coarse = halved_over_gaps(raster);
  stretch_membrane(coarse);
  for (const Index i : gaps)
    values[i] = coarse.values[i / columns / 2 * coarse.columns + i % columns / 2];
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (const Index i : gaps) {
      const std::size_t x = i % columns;
      values[i] = (values[x > 0 ? i - 1 : i] + values[x + 1 < columns ? i + 1 : i] +
                   values[i >= columns ? i - columns : i] +
                   values[i / columns + 1 < rows ? i + columns : i]) /
                  4;
    }
  }
}

}  // namespace

Raster with_gaps_filled(Raster raster) {
  // The slope lies between these distances from the outline, as shares of the longer side. The
  // missing rim of a warped map is narrower, and so keeps its height.
  constexpr Range kSlope{0.01, 0.03};
  const std::vector<double> given = raster.values;
  const std::vector<Point> places = places_of(raster);
  std::vector<bool> is_left = mapped(given, [](double value) { return std::isnan(value); });
  std::vector<std::size_t> outside;
  std::vector<Point> outline;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const bool is_on_edge =
        i < raster.columns || i + raster.columns >= given.size() || (i + 1) % raster.columns < 2;
    if (!is_left[i] || !is_on_edge) continue;
    take_region(is_left, raster.columns, i, [&](std::size_t gap, const auto& sides) {
      outside.push_back(gap);
      for (const std::size_t side : sides) {
        if (!std::isnan(given[side])) outline.push_back(places[side]);
      }
    });
  }
  stretch_membrane(raster);
  if (outside.empty()) return raster;
  const double floor = range_of(given).low;
  const double side = bounding_box(places).longer_side();
  const Neighbours neighbours(outline);
  parallel_for(outside.size(), [&](std::size_t k) {
    const double distance = neighbours.nearest(places[outside[k]], 1)[0].distance / side;
    const double t = (kSlope.high - kSlope.clamp(distance)) / kSlope.size();
    double& height = raster.values[outside[k]];
    height = floor + t * t * (3 - 2 * t) * (height - floor);
  });
  return raster;
}

}  // namespace bumpfit
