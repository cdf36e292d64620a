#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// Returns the spec's field, inside its bounds, with whatever it leaves open chosen from the data.
/// Only a fit also chooses the plane. The design must have its losses.
Field start_field(const Design& design, std::vector<double> detail, bool fits, Notes& notes);

}  // namespace bumpfit
