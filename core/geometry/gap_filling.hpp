// Heights for the gaps of a map, so that a model of it has a whole top.
#pragma once

#include "core/geometry/raster.hpp"

namespace bumpfit {

/// A membrane closes each gap. Beyond a ragged outline it then slopes down to a level floor at the
/// lowest height. No new height lies outside the range of the old. The raster must have a placement
/// and some value.
Raster with_gaps_filled(Raster raster);

}  // namespace bumpfit
