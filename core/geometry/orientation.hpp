// Which way is up, and which part of a mesh faces that way.
#pragma once

#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// For each vertex, the first vertex at the same position. Exporters split vertices along seams.
std::vector<Index> welded_vertices(const Mesh& mesh);

/// True if the mesh has faces and no open edge.
bool is_closed(const Mesh& mesh);

/// For a sheet, the axis along which no face folds over, z first. For a closed mesh or a cloud,
/// the thinnest axis, z on a tie. Failing both, z.
Axis choose_up(const Mesh& mesh, bool closed);

/// Per face. A closed mesh may be wound inside out.
std::vector<bool> upward_faces(const Mesh& mesh, Axis up, bool closed);

/// The side that is seen from above: all of a sheet, or the upward faces of a closed mesh. Each
/// triangle runs counter-clockwise from there, and none is edge-on.
std::vector<Triangle> top_triangles(const Mesh& mesh, Axis up);

/// Of a closed mesh: the share of its area, seen from below, that lies above its lowest plane.
double raised_share_of_underside(const Mesh& mesh, Axis up);

/// True if every edge joins exactly two faces that agree in their winding, and they face outward.
bool is_watertight(const Mesh& mesh);

}  // namespace bumpfit
