// The independent scores of a picture on a wall, and its panels.
#pragma once

#include "core/losses/caustic/trace.hpp"

namespace bumpfit {

LossCheck check_picture(const Surface& top, const CausticScene& scene);
std::vector<Panel> panels_of_picture(const LossCheck& check, const CausticScene& scene);

/// Adds the light that passes around the part to the check's fine image, and scores it, unless
/// there is next to none.
void add_bypass(const Surface& top, const CausticScene& scene, LossCheck& check);

}  // namespace bumpfit
