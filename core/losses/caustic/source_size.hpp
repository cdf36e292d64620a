// What a design aims at under a source with a size.
#pragma once

#include "core/geometry/raster.hpp"
#include "core/optics/bench.hpp"

namespace bumpfit {

/// Returns the picture that the source's middle should throw, so that the whole source and any
/// smaller one show `picture` well. To undo the whole blur would ring under every other size.
Raster sharpened_for(const OpticalBench& bench, Raster picture);

/// Returns the bench with its source shrunk to its middle.
template <class Bench>
Bench with_point_source(Bench bench) {
  bench.light.emitter_at = nullptr;
  return bench;
}

}  // namespace bumpfit
