// Finds the units of a caller's loss by trying it on a few surfaces. A built-in loss knows its own.
#pragma once

#include "core/losses/custom/loss.hpp"

namespace bumpfit {

struct Calibration {
  double value = 0;  ///< The loss has this value on a level plane, at `offset` if there is one.
  std::optional<double> offset;  ///< There is none if the loss ignores the mean height.
  /// A wide wave of about this height doubles the loss. There is none if no wave does.
  std::optional<double> height;
  Stiffness stiffness;  ///< It is that of the value as it stands, to heights in the mesh's units.
};

/// Calls the function a few dozen times. Throws InputError if it is not finite on a level plane.
Calibration calibrate(const MeshFunction& function, const LossContext& context);

}  // namespace bumpfit
