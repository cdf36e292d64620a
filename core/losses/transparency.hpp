// Finds the shapes that only their alpha sets apart from a black ground, as in many logos.
#pragma once

#include "core/geometry/picture.hpp"

namespace bumpfit {

/// Returns the reading under which no shape vanishes. There is none if some shapes are dark and
/// others are not, since each reading then makes another picture.
std::optional<Alpha> alpha_for(const Pixels& pixels, bool invert);

}  // namespace bumpfit
