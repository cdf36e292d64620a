// Normals of a mesh whose vertices have moved.
#pragma once

#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Renews mesh.normals and mesh.corner_normals from the faces. Corners of a vertex that shared a
/// normal still do, so hard edges stay hard. Normals away from the `moved` vertices keep their
/// value.
void renew_face_normals(Mesh& mesh, const std::vector<bool>& moved);

/// A point's normal after the surface through it gained this slope.
Vec3 sheared_normal(const Vec3& normal, Point slope, Axis up);

}  // namespace bumpfit
