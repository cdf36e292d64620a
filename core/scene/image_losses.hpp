// From a scene and a surface to the data of a loss.
#pragma once

#include "core/loss/caustic_loss.hpp"
#include "core/loss/relief_loss.hpp"
#include "core/scene/lit_surface.hpp"
#include "core/scene/scene.hpp"

namespace bumpfit {

/// The top keeps `clearance` above an underside. Has no rays if no light reaches the top.
CausticLoss make_caustic_loss(const CausticScene& scene, const LitSurface& surface,
                              double clearance);

/// Has no facets if the picture lies beside the surface.
ReliefLoss make_relief_loss(const ReliefScene& scene, const LitSurface& surface);

}  // namespace bumpfit
