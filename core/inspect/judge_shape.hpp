// Whether a finished mesh is still a body that can be made.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// Pushes a failure if the mesh cuts itself, folds or has collapsed. It may be any export of the
/// design, in any order of vertices. Crossings that the design's own mesh had are not its fault.
void judge_shape(const Design& design, const Mesh& finished, Notes& notes);

}  // namespace bumpfit
