// What a job needs when its bumps are little lenses or mirrors.
#pragma once

#include "core/job/job.hpp"

namespace bumpfit {

/// Gives each cap that has a focal length its amplitude, and makes it keep its curvature. A
/// positive one gathers light: a cap on a lens, or a dimple in a mirror. Throws InputError.
void focus_caps(const Job& job, Field& field);

/// The first caustic, if it has spots and the bumps are lenslets; else null.
const CausticScene* lenslet_scene(const Job& job);

/// Adds a warning if spherical caps are small enough to diffract.
void check_diffraction(const Job& job, const Field& field, Notes& notes);

}  // namespace bumpfit
