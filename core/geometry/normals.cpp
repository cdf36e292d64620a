#include <tbb/parallel_sort.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/geometry/mesh_operations.hpp"

namespace bumpfit {
namespace {

struct FaceCorner {
  Index corner;
  Index face;
};

}  // namespace

void renew_face_normals(Mesh& mesh, const std::vector<bool>& moved) {
  std::vector<FaceCorner> corners;
  std::vector<bool> face_moved(mesh.face_count());
  for (Index face = 0; face < mesh.face_count(); ++face) {
    face_moved[face] = std::ranges::any_of(mesh.face(face), [&](Index v) { return moved[v]; });
    for (Index k = mesh.face_starts[face]; k < mesh.face_starts[face + 1]; ++k) {
      if (mesh.corner_normals[k] != kNoIndex) corners.push_back({k, face});
    }
  }
  const std::vector<Index> old_index = mesh.corner_normals;
  const std::vector<Vec3> old_normals = std::exchange(mesh.normals, {});
  const auto group = [&](const FaceCorner& c) {
    return std::tie(mesh.corners[c.corner], old_normals[old_index[c.corner]]);
  };
  tbb::parallel_sort(corners.begin(), corners.end(), [&](const FaceCorner& a, const FaceCorner& b) {
    return group(a) != group(b) ? group(a) < group(b) : a.corner < b.corner;
  });

  for (std::size_t first = 0, end = 0; first < corners.size(); first = end) {
    Vec3 sum{};
    bool changed = false;
    for (; end < corners.size() && group(corners[end]) == group(corners[first]); ++end) {
      sum = sum + area_normal(mesh, corners[end].face);
      changed = changed || face_moved[corners[end].face];
      mesh.corner_normals[corners[end].corner] = static_cast<Index>(mesh.normals.size());
    }
    // Some files have normals that oppose their winding; each stays on its side.
    const Vec3& old = old_normals[old_index[corners[first].corner]];
    mesh.normals.push_back(changed ? unit_or((dot(sum, old) < 0 ? -1 : 1) * sum, old) : old);
  }
}

Vec3 sheared_normal(const Vec3& normal, Point slope, Axis up) {
  const double upward = normal[component(up)];
  return unit_or(space_point(plane_point(normal, up) - upward * slope, upward, up), normal);
}

}  // namespace bumpfit
