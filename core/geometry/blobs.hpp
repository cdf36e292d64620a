// Counts the bright spots of a picture.
#pragma once

#include "core/geometry/raster.hpp"

namespace bumpfit {

/// Returns the number of connected regions that stand out clearly from the picture's median.
std::size_t count_blobs(const Raster& light);

}  // namespace bumpfit
