// Closes a surface into a body that can be printed or cut.
#pragma once

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// The mesh's top, walls straight down from every rim, and a flat base at the height `floor`. All
/// faces are triangles that face outward.
Mesh make_solid(const Mesh& mesh, Axis up, double floor);

}  // namespace bumpfit
