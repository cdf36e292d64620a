// The one place where the lengths that inputs state become those of the job.
#pragma once

#include "core/setup/spec.hpp"

namespace bumpfit {

/// Settles `units`, and brings the mesh, the targets, their masks and the centers into it and onto
/// one map. A target keeps its stored heights, and its `units` then give their ratio to its
/// positions. Throws InputError.
void convert_units(Spec& spec, Notes& notes);

}  // namespace bumpfit
