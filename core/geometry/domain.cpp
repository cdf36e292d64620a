#include "core/geometry/domain.hpp"

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/geometry/mesh_operations.hpp"

namespace bumpfit {

std::vector<Point> Domain::places(const Mesh& mesh) const {
  return mapped(vertices, [&](Index vertex) { return plane_point(mesh.positions[vertex], up); });
}

std::vector<Triangle> Domain::triangles(const Mesh& mesh) const {
  std::vector<Triangle> result =
      triangles_of(mesh, faces.empty() ? std::vector(mesh.face_count(), true) : faces);
  std::vector<Index> point_of(result.empty() ? 0 : mesh.positions.size());
  for (Index i = 0; !result.empty() && i < vertices.size(); ++i) point_of[vertices[i]] = i;
  for (Triangle& t : result) t = {point_of[t[0]], point_of[t[1]], point_of[t[2]]};
  return result;
}

}  // namespace bumpfit
