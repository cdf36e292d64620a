// Fits an array of lenslets and its pupil to photographs, starting from their spots.
#pragma once

#include "core/losses/caustic/array/foci.hpp"
#include "core/losses/caustic/array/model.hpp"

namespace bumpfit {

/// The photographs have the same pixels, any bias and any gain, and no glow yet. The pupil is
/// fitted unless it is given. Separate lenslets are left out, so that only their pupil is found.
/// Each lenslet that is returned takes light, and the plane lies at most a little under the lowest.
ParaxialArray fit_array(std::vector<ArrayPhotograph> photographs, const Foci& foci,
                        std::optional<Disc> pupil);

}  // namespace bumpfit
