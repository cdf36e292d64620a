// Tells a picture whose colours stand for heights from one whose brightness does.
#pragma once

#include "core/geometry/picture.hpp"

namespace bumpfit {

/// Tells whether the colours look like those of a web map's tile, or of a plot's colour scale.
bool looks_colour_coded(const Pixels& pixels);

}  // namespace bumpfit
