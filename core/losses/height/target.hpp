// The keys of a height loss, and its target at the mesh's points.
#pragma once

#include "core/losses/loss.hpp"

namespace bumpfit {

struct HeightKeys {
  std::optional<Point> spacing, origin;
  double scale = 1;
  double offset = 0;
  RasterOptions raster;
  Norm norm = Norm::kL2;
  std::optional<double> delta;  ///< This is in the mesh's units.
};

/// The keys win over the raster's own placement, and that wins over `usual`.
Placement placement_of(const Raster& raster, const HeightKeys& keys, const Placement& usual);

/// Throws InputError.
HeightTarget sample_target(const LossContext& context, const HeightKeys& keys);

}  // namespace bumpfit
