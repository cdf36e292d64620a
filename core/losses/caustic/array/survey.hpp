// What the photographs of a config, taken together, say about a part's lenslets.
#pragma once

#include "core/losses/entry.hpp"

namespace bumpfit {

/// Returns the hint of that name. Photographs at two distances settle every radius.
double least_measured_radius(const LossContext& context);

}  // namespace bumpfit
