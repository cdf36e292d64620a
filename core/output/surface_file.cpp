#include "core/output/surface_file.hpp"

#include <algorithm>
#include <array>

#include "core/field/exact_heights.hpp"
#include "core/job/optics.hpp"
#include "core/mesh/normals.hpp"
#include "core/mesh/obj_writer.hpp"

namespace bumpfit {
namespace {

/// A cloud has no faces to take normals from, so they follow the field's own slope.
void renew_cloud_normals(Job& job, const Field& field) {
  const Surface& surface = job.surface;
  const double step = 1e-4 * surface.spacing;
  const auto heights_at = [&](Point shift) {
    std::vector<Point> points = job.problem.points;
    for (Point& point : points) point = point + shift;
    return exact_heights(job.problem.shape, field, job.problem.scales.origin, points);
  };
  const std::array around = {heights_at({step, 0}), heights_at({-step, 0}), heights_at({0, step}),
                             heights_at({0, -step})};
  for (std::size_t i = 0; i < surface.vertices.size(); ++i) {
    Vec3& normal = job.mesh.normals[surface.vertices[i]];
    if (job.config.field.mode == Mode::kReplace) {
      normal = space_point({}, normal[component(surface.up)] < 0 ? -1 : 1, surface.up);
    }
    const Point rise{around[0][i] - around[1][i], around[2][i] - around[3][i]};
    normal = sheared_normal(normal, 0.5 / step * rise, surface.up);
  }
}

void warn_of_breakthrough(const Job& job, const std::vector<bool>& moved, Notes& notes) {
  if (job.config.mesh.select != Selection::kTop || underside_of(job)) return;
  double top = kInfinity;
  double rest = kInfinity;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    double& lowest = moved[i] ? top : rest;
    lowest = std::min(lowest, job.mesh.positions[i][component(job.surface.up)]);
  }
  if (is_finite(rest) && top < rest)
    notes.warnings.push_back(
        fmt::format("the top sinks {:.4g} below the mesh's underside, so surface.obj cuts through "
                    "itself; use a thicker slab, or raise field.offset",
                    rest - top));
}

}  // namespace

void write_surface(Job& job, const Outcome& outcome, OutputFile& out, Notes& notes) {
  Mesh& mesh = job.mesh;
  const Surface& surface = job.surface;
  std::vector<bool> moved(mesh.positions.size());
  for (std::size_t i = 0; i < surface.vertices.size(); ++i) {
    mesh.positions[surface.vertices[i]][component(surface.up)] =
        surface.base[i] + outcome.heights[i];
    moved[surface.vertices[i]] = true;
  }
  warn_of_breakthrough(job, moved, notes);
  if (!mesh.corner_normals.empty()) {
    renew_face_normals(mesh, moved);
  } else if (mesh.normals.size() == mesh.positions.size()) {
    renew_cloud_normals(job, outcome.solution.field);
  }
  write_obj(mesh, moved, surface.up, out);
  out.finish();
}

}  // namespace bumpfit
