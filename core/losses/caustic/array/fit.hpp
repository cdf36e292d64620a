// Fits an array of lenslets and its pupil to photographs, starting from their spots.
#pragma once

#include "core/losses/caustic/array/foci.hpp"
#include "core/losses/caustic/array/model.hpp"

namespace bumpfit {

struct ArrayFit {
  ParaxialArray array;
  double gaps = 0;  ///< The plane takes this share of the light.
  /// The nearest and the farthest photograph clearly fit better at each other's distance.
  bool has_swapped_distances = false;
};

/// The photographs have the same pixels, any bias and any gain, and no glow yet. The pupil is
/// fitted unless it is given. Separate lenslets are left out, so that only their pupil is found.
/// Each lenslet that is returned takes light, and the plane lies at most a little under the lowest.
ArrayFit fit_array(std::vector<ArrayPhotograph> photographs, const Foci& foci,
                   std::optional<Disc> pupil);

}  // namespace bumpfit
