// The start of a lens over a near lamp. From a level top no fit finds the steep flanks that turn a
// lamp's wide light, since total reflection lies between the two.
#pragma once

#include <functional>

#include "core/optics/bench.hpp"

namespace bumpfit {

/// Returns the height above the level top of an ellipsoid about the lamp's image in the underside,
/// which stands on a skirt at the height `skirt`. It sends the light that has `slant` inside the
/// lens to near the picture's edge.
std::function<double(Point)> dome_over(const OpticalBench& bench, const Box& plate, double slant,
                                       double skirt);

}  // namespace bumpfit
