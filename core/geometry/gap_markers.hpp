// Values that stand for a missing sample in a file that does not declare them.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/raster.hpp"

namespace bumpfit {

struct GapMarkers {
  std::vector<double> certain;   ///< Programs use these for gaps, and they lie far from the rest.
  std::vector<double> doubtful;  ///< These may be gaps or a level of the surface.
};

/// It passes over NaN.
GapMarkers find_gap_markers(std::span<const double> values);
/// A picture of 8 bits has none, and in a deeper one a wide ground of black or white is a level.
GapMarkers find_gap_markers(const Raster& raster);

}  // namespace bumpfit
