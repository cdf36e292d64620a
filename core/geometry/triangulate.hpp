#pragma once

#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Cuts a face, concave or not, into triangles of the same winding. They index mesh.corners and
/// replace the contents of `triangles`.
void triangulate(const Mesh& mesh, std::size_t face, std::vector<Triangle>& triangles);

/// Returns the triangles of the faces marked in `chosen`, as vertex indices.
std::vector<Triangle> triangles_of(const Mesh& mesh, const std::vector<bool>& chosen);

}  // namespace bumpfit
