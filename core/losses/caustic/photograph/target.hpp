// What a picture's stored values say about the camera that took it.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// `target` is the entry's picture as linear light. Throws InputError if it shows nothing to fit.
Photograph photograph_of(const LossContext& context, const PlacedPicture& target);

/// Returns whether a picture has a camera's noise all over, on a level that is nowhere black.
bool looks_measured(const Pixels& pixels);

}  // namespace bumpfit
