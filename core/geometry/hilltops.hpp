// The round hilltops of a raster, whatever their size.
#pragma once

#include "core/geometry/conic.hpp"
#include "core/geometry/raster.hpp"

namespace bumpfit {

struct Hilltop {
  Conic paraboloid;            ///< Its x counts columns, and its y rows.
  std::vector<Index> samples;  ///< It was fitted to these.
  double prominence = 0;       ///< It rises this far above the pass to a higher one.

  /// Its share of the heights' variance goes as this.
  [[nodiscard]] double weight() const {
    return prominence * prominence * static_cast<double>(samples.size());
  }
};

/// Returns the peaks that a round paraboloid fits, but for those that are far smaller than most, or
/// far sharper or blunter. The raster's edge may cut them.
std::vector<Hilltop> find_hilltops(const Raster& heights);

/// Returns `start` and the samples that connect to it through those that `takes` accepts. That is
/// asked repeatedly, and must accept no sample twice, and never `start`.
std::vector<Index> connected_samples(const Raster& raster, Index start,
                                     const std::function<bool(Index)>& takes);

/// Replaces each value by the median of those in the 3 x 3 around it, which also closes small gaps.
Raster median_filtered(const Raster& raster);

/// Lenslets of one array differ in curvature by less than this factor from the typical one.
inline constexpr double kMostCurvatureRatio = 6;

}  // namespace bumpfit
