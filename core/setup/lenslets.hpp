// Spherical caps that are given by their focal length.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// Gives each cap that has a focal length its amplitude, and makes it keep its curvature. A
/// positive one gathers light: a cap on a lens, or a dimple in a mirror. Throws InputError.
void focus_caps(const Design& design, Field& field);

}  // namespace bumpfit
