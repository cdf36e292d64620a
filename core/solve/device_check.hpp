// Holds a GPU's value and gradient to the CPU's, on the job itself.
#pragma once

#include "core/objective/objective.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {

/// A device ran, but its numbers are wrong.
struct Disagreement : DeviceError {
  using DeviceError::DeviceError;
};

/// Throws Disagreement unless the objective gives the CPU's numbers near this field. A number that
/// is not finite agrees with none. It takes one evaluation on each device, or two if there are both
/// bumps and a detail, and leaves the objective with another field.
void require_agreement(const Design& design, const Field& field, Objective& objective);

}  // namespace bumpfit
