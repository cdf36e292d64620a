// How the caustic losses weigh a miss from afar, and what stiffness that gives them.
#pragma once

#include <cmath>

#include "core/field/stiffness.hpp"
#include "core/optics/transport.hpp"

namespace bumpfit {

/// The pyramid weighs a wave of k radians a pixel by its far weight times this, over k^2.
inline constexpr double kPyramidGain = 2.9;
/// Wasting a tenth of the light costs as much as an error of 10%.
inline constexpr double kWasteCost = 0.1;

/// The exact weight moves light without drowning the detail. The most relaxed lets it travel.
inline double far_weight_at(double relaxation) {
  constexpr double kExactWeight = 0.02;
  constexpr double kMostRelaxedFactor = 30;
  return kExactWeight * std::pow(kMostRelaxedFactor, relaxation);
}

/// Light that strays costs as much as the pyramid would charge for it.
inline TransportForm transport_form(double far_weight, double relaxation = 0, double ramp = 1) {
  return {relaxation, ramp, kPyramidGain * far_weight, kWasteCost, 1};
}

/// A slope moves light, and a curvature changes its density.
inline Stiffness caustic_stiffness(double far_weight, const RayScales& scales) {
  const double square = scales.lever * scales.lever;
  return {0, kPyramidGain * far_weight * square, square * scales.cell * scales.cell};
}

}  // namespace bumpfit
