// Moves of all bumps at once between fits that a photograph hardly tells apart.
#pragma once

#include "core/field/field.hpp"

namespace bumpfit {

/// Makes the bumps wider by this share, and taller so that their spots keep about their size. Under
/// more ambient light they then look nearly the same.
Field widened(Field field, double share, const BumpRules& rules);

/// Replaces each cap whose focus lies before the screen by the flatter one that throws the same
/// spot. A cap with the radius `focusing_sphere` has its focus on the screen.
Field with_farther_foci(Field field, double focusing_sphere, const BumpRules& rules);

}  // namespace bumpfit
