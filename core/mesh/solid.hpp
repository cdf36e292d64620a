// Closing a surface into a body.
#pragma once

#include "core/mesh/mesh.hpp"

namespace bumpfit {

/// The mesh's top, walls along its outline and around its holes, and a flat base `thickness` below
/// the top's lowest point. All triangles, facing outward.
Mesh make_solid(const Mesh& mesh, Axis up, double thickness);

}  // namespace bumpfit
