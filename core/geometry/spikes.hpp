// Lone samples of a scan that lie far from all of their neighbours.
#pragma once

#include "core/geometry/cloud.hpp"
#include "core/geometry/raster.hpp"

namespace bumpfit {

/// These replace each spike by NaN, and return how many there were. A step or a peak is no spike.
std::size_t drop_spikes(Raster& raster);
std::size_t drop_spikes(Cloud& cloud);

}  // namespace bumpfit
