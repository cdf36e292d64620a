// What a check says about the real light around a caustic, beyond the likeness of its picture.
#pragma once

#include "core/losses/caustic/trace.hpp"

namespace bumpfit {

/// Adds where the source's light goes, the lux, and the unevenness of a patch.
void add_lamp_scores(const Surface& top, const CausticScene& scene, const TracedLight& traced,
                     LossCheck& check);

/// Adds the wall's error under a source and a screen that are a little off.
void add_tolerance(const Surface& top, const CausticScene& scene, LossCheck& check);

/// Adds the wall in red, green and blue, and its error in white light, if the lens disperses.
void add_dispersion(const Surface& top, const CausticScene& scene, LossCheck& check);

/// Returns the candela behind the part. A source that states no lumens gets 1,000.
Photometry far_field(const Surface& top, const CausticScene& scene);

}  // namespace bumpfit
