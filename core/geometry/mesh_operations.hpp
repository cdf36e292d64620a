// Operations that rebuild a mesh's faces or its normals.
#pragma once

#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Cuts a face, concave or not, into triangles of the same winding. They index mesh.corners and
/// replace the contents of `triangles`.
void triangulate(const Mesh& mesh, std::size_t face, std::vector<Triangle>& triangles);

/// Calls visit(face, triangle) for the faces marked in `chosen`, or for all if it is empty.
template <class Visit>
void for_each_triangle(const Mesh& mesh, const std::vector<bool>& chosen, const Visit& visit) {
  std::vector<Triangle> parts;
  for (Index face = 0; face < mesh.face_count(); ++face) {
    if (!chosen.empty() && !chosen[face]) continue;
    triangulate(mesh, face, parts);
    for (const Triangle& t : parts) visit(face, t);
  }
}

/// Returns those triangles as vertex indices.
std::vector<Triangle> triangles_of(const Mesh& mesh, const std::vector<bool>& chosen = {});
/// Returns the triangles with names[v] in place of each vertex v.
std::vector<Triangle> renamed(std::vector<Triangle> triangles, std::span<const Index> names);
/// Returns the first of each set of triangles that have the same three vertices, which must differ.
std::vector<Triangle> distinct(std::span<const Triangle> triangles);

/// Returns about how many vertices refine() would add, on the high side.
double refinement_estimate(const Mesh& mesh, const std::vector<bool>& moving, double edge);

/// Halves the longest edges of the moving faces until none is longer than `edge`. Their neighbours
/// are cut to match, so a closed mesh stays closed. Old vertices keep their indices, and `moving`
/// is updated for the new faces.
void refine(Mesh& mesh, std::vector<bool>& moving, double edge);

/// Renews mesh.normals and mesh.corner_normals from the faces. Corners of a vertex that shared a
/// normal still do, so hard edges stay hard. Normals away from the `moved` vertices keep their
/// value.
void renew_face_normals(Mesh& mesh, const std::vector<bool>& moved);

/// Returns a point's normal after the surface through it gained this slope.
Vec3 sheared_normal(const Vec3& normal, Point slope, Axis up);

/// Returns the edges that have no twin. The surface lies to their left.
std::vector<std::pair<Index, Index>> rim_of(std::span<const Triangle> triangles);

/// Closes the mesh's top with walls down from every rim and a flat base at the height `floor`. All
/// faces are triangles that face outward.
Mesh make_solid(const Mesh& given, Axis up, double floor);
/// Does the same for a top that is known. It must be what exposed_triangles() would give.
Mesh solid_under(const Mesh& mesh, std::vector<Triangle> top, Axis up, double floor);

}  // namespace bumpfit
