// A plain ray tracer, in double, of a mesh's flat facets. It shares no code with the operator.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// The image is laid out as the target is. Its values are shares of the incident light.
LossCheck trace_caustic(const Surface& surface, const CausticScene& scene);

/// Returns that image alone, from fewer rays.
Raster trace_roughly(const Surface& surface, const CausticScene& scene);

}  // namespace bumpfit
