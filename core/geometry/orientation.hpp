// Which way is up, and which part of a mesh faces that way.
#pragma once

#include <vector>

#include "core/geometry/mending.hpp"

namespace bumpfit {

/// Maps each vertex to the first at the same position, since exporters split vertices along seams.
std::vector<Index> welded_vertices(const Mesh& mesh);

/// It is negative for a closed mesh that is wound inside out.
double signed_volume(const Mesh& mesh);

/// Returns z on a tie.
Axis thinnest_axis(const Mesh& mesh);

/// A sheet gets the axis along which no face folds over, z first, and a closed mesh the thinnest.
/// A cloud gets the thinnest only if it is plainly a surface over that plane and not over z's. If
/// no rule applies, it is z.
Axis choose_up(const Mesh& mesh, bool closed);

/// Returns -1 for a closed mesh that is wound inside out, and otherwise 1.
double winding_sign(const Mesh& mesh);

/// Returns a flag for each face. A closed mesh may be wound inside out.
std::vector<bool> upward_faces(const Mesh& mesh, Axis up, bool closed);

/// Does the same for a closed mesh, where a face that is wound against its neighbours counts as
/// they do.
std::vector<bool> top_faces(const Mesh& mesh, Axis up);

/// Returns the side seen from above: all of a sheet, or the upward faces of a closed mesh. Each
/// triangle runs counter-clockwise from there, and none is edge-on.
std::vector<Triangle> top_triangles(const Mesh& mesh, Axis up, bool closed);

/// Returns top_triangles() between welded vertices, each once, and without the patches that lie
/// wholly under others, as the floor of a cavity does.
std::vector<Triangle> exposed_triangles(const Mesh& mesh, Axis up);

/// Returns the share of a closed mesh's area, seen from below, that lies above its lowest plane.
double raised_share_of_underside(const Mesh& mesh, Axis up);

/// Returns whether every edge joins exactly two faces of the same winding, and they face outward.
/// The vertices that `welded` maps to one count as one.
bool is_watertight(const Mesh& mesh, std::span<const Index> welded);
inline bool is_watertight(const Mesh& mesh) { return is_watertight(mesh, welded_vertices(mesh)); }

}  // namespace bumpfit
