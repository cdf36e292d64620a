// The keys of a height loss, and its target at the mesh's points.
#pragma once

#include "core/losses/entry.hpp"
#include "core/losses/placement.hpp"

namespace bumpfit {

struct HeightKeys {
  PlacementKeys placement;
  std::optional<double> scale, offset, exaggerate;
  bool fills = false;
  double conversion = 1;  ///< This brings the scaled heights into the job's unit.
  RasterOptions raster;
  bool has_given_nodata = false;  ///< The config has settled which values mark gaps.
  Norm norm = Norm::kL2;
  std::optional<double> delta;  ///< This is in the mesh's units.
  bool is_measured = false;
  std::optional<double> margin;  ///< Samples this near to a valley or a rim do not count.
};

/// The target at the mesh's points and, if the residual is exported, as a placed raster.
struct SampledTarget {
  HeightTarget at_points;
  Raster raster{};
  std::optional<MapFrame> frame{};
};

/// Throws InputError.
SampledTarget sample_target(const LossContext& context, const HeightKeys& keys);

}  // namespace bumpfit
