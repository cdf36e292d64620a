// The light that passes around the part, and falls on the picture all the same.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// If there is any, this adds it to the check's fine image, and adds the score "bypass".
void add_bypass(const Surface& top, const CausticScene& scene, LossCheck& check);

}  // namespace bumpfit
