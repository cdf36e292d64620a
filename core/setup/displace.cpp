#include "core/base/groups.hpp"
#include "core/field/exact_heights.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {
namespace {

/// A cloud has no faces to take normals from, so they follow the field's own slope.
void renew_cloud_normals(const Design& design, const Field& field, Mesh& mesh) {
  const Domain& domain = design.domain;
  const double step = 1e-4 * domain.spacing;
  const auto heights_at = [&](Point shift) {
    const auto points = mapped(design.problem.points, [&](Point p) { return p + shift; });
    return exact_heights(design.problem.shape, field, design.problem.scales.origin, points);
  };
  const std::array around = {heights_at({step, 0}), heights_at({-step, 0}), heights_at({0, step}),
                             heights_at({0, -step})};
  for (std::size_t i = 0; i < domain.vertices.size(); ++i) {
    Vec3& normal = mesh.normals[domain.vertices[i]];
    if (design.spec.field.mode == Mode::kReplace) {
      normal = space_point({}, normal[component(domain.up)] < 0 ? -1 : 1, domain.up);
    }
    const Point displacement{around[0][i] - around[1][i], around[2][i] - around[3][i]};
    normal = sheared_normal(normal, 0.5 / step * displacement, domain.up);
  }
}

}  // namespace

std::vector<double> settled(const Design& design, std::vector<double> heights) {
  if (!design.wrap) return heights;
  const std::vector<double> taken = design.wrap->settled(design.domain.by_vertex(heights));
  return mapped(design.domain.vertices, [&](Index vertex) { return taken[vertex]; });
}

Mesh displace(const Design& design, const Field& field) {
  const Problem& problem = design.problem;
  return displace(
      design, field,
      settled(design, exact_heights(problem.shape, field, problem.scales.origin, problem.points)));
}

Mesh displace(const Design& design, const Field& field, std::span<const double> heights) {
  const Domain& domain = design.domain;
  if (design.wrap) return design.wrap->moved_by(domain.by_vertex(heights));
  Mesh mesh = design.base_mesh();
  for (std::size_t i = 0; i < heights.size(); ++i)
    mesh.positions[domain.vertices[i]][component(domain.up)] = domain.base_at(i) + heights[i];
  if (!mesh.corner_normals.empty()) {
    renew_face_normals(mesh, domain.moves(design.vertex_count));
  } else if (mesh.normals.size() == mesh.positions.size()) {
    renew_cloud_normals(design, field, mesh);
  }
  return mesh;
}

}  // namespace bumpfit
