#include "core/solve/basin_hopping.hpp"

#include <cmath>

namespace bumpfit {

Field widened(Field field, double share, const BumpRules& rules) {
  // The power is exact for a spot that is 0.6 times as wide as its lenslet.
  constexpr double kAmplitudePower = 3.5;
  for (Bump& bump : field.bumps) {
    if (!bump.moves(kRadius) || !bump.moves(kAmplitude)) continue;
    bump.radius_u *= 1 + share;
    bump.radius_v *= 1 + share;
    bump.amplitude *= std::pow(1 + share, kAmplitudePower);
    bump = constrained(bump, rules);
  }
  return field;
}

Field with_farther_foci(Field field, double focusing_sphere, const BumpRules& rules) {
  for (Bump& bump : field.bumps) {
    const double focusing = bump.radius_u * bump.radius_u / (2 * focusing_sphere);
    const double power = bump.amplitude / focusing;
    if (!bump.moves(kAmplitude) || power <= 1 || power >= 2) continue;
    bump.amplitude = (2 - power) * focusing;
    bump = constrained(bump, rules);
  }
  return field;
}

}  // namespace bumpfit
