#include "core/geometry/domain.hpp"

#include "core/base/groups.hpp"
#include "core/geometry/mesh_operations.hpp"

namespace bumpfit {

std::vector<Point> Domain::places(const Mesh& mesh) const {
  return mapped(vertices, [&](Index vertex) { return plane_point(mesh.positions[vertex], up); });
}

std::vector<Triangle> Domain::triangles(const Mesh& mesh) const {
  std::vector<Index> point_of(mesh.face_count() == 0 ? 0 : mesh.positions.size());
  for (Index i = 0; !point_of.empty() && i < vertices.size(); ++i) point_of[vertices[i]] = i;
  return renamed(triangles_of(mesh, faces), point_of);
}

}  // namespace bumpfit
