#include "core/job/load_surface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/config/names.hpp"
#include "core/field/tile_tree.hpp"
#include "core/mesh/mesh_file.hpp"
#include "core/mesh/orientation.hpp"
#include "core/mesh/refine.hpp"
#include "core/mesh/triangulate.hpp"
#include "core/support/groups.hpp"
#include "core/support/memory.hpp"
#include "core/support/text.hpp"

namespace bumpfit {
namespace {

void require_room(const Config& config, double vertices) {
  const double bytes_per_vertex = config.has_pictures() ? 450 : 150;
  require_memory(bytes_per_vertex * vertices,
                 fmt::format("{}: a mesh of {:.0f} vertices", config.file.string(), vertices));
}

/// With no mesh given, there is one vertex per sample of the first height target.
void take_mesh_from_target(Job& job, std::span<const Target> targets) {
  Config& config = job.config;
  const auto first = std::ranges::find_if(config.losses, &LossConfig::height);
  if (first == config.losses.end()) {
    throw InputError(
        config.file,
        R"(mesh: none is given, and no height target implies one; add "mesh": {"file": )"
        R"("plate.obj"} or {"grid": {"size": [100, 100], "vertices": [257, 257]}})");
  }
  const HeightLossConfig& loss = *first->height();
  const Target& target = targets[first - config.losses.begin()];
  if (const auto* raster = std::get_if<Raster>(&target)) {
    const auto [origin, spacing] = placement_of(*raster, loss, {{}, {1, 1}});
    const Point size{spacing.x * static_cast<double>(raster->columns - 1),
                     spacing.y * static_cast<double>(raster->rows - 1)};
    config.mesh.grid = Grid{size, origin, raster->columns, raster->rows};
  } else {
    // Adding to the flattened target is the same as replacing its heights.
    config.mesh.file = loss.target;
    config.field.mode = Mode::kReplace;
    job.mesh = std::get<Mesh>(target);
    config.mesh.decimal_mark = loss.raster.decimal_mark;
    // A list of points names its heights, and their stored values may span more than x and y do.
    if (!config.mesh.up && job.mesh.face_count() == 0 &&
        (job.mesh.source.empty() || loss.raster.nodata || loss.scale != 1))
      config.mesh.up = Axis::kZ;
  }
}

bool needs_only_points(const Config& config, Purpose purpose) {
  return (purpose == Purpose::kFit || purpose == Purpose::kProbe) && !config.mesh.grid->is_disc &&
         !config.mesh.refine_edge && config.mesh.select == Selection::kAll &&
         !config.exports.solid && std::ranges::all_of(config.losses, &LossConfig::height);
}

void load_mesh(Job& job, std::span<const Target> targets, Purpose purpose, Notes& notes) {
  MeshConfig& config = job.config.mesh;
  if (config.file) job.mesh = read_mesh(*config.file, notes, config.decimal_mark);
  if (!config.file && !config.grid) take_mesh_from_target(job, targets);
  if (config.grid) {
    config.up = config.up.value_or(Axis::kZ);
    require_room(job.config, static_cast<double>(config.grid->columns * config.grid->rows));
    if (config.select == Selection::kAuto) config.select = Selection::kAll;
    job.surface.is_deferred = needs_only_points(job.config, purpose);
    job.mesh = make_grid(*config.grid, *config.up, !job.surface.is_deferred);
  }
  if (config.up && config.select != Selection::kAuto) return;
  const bool closed = is_closed(job.mesh);
  config.chose_up = config.chose_up || !config.up;
  config.chose_select = config.chose_select || config.select == Selection::kAuto;
  if (!config.up) config.up = choose_up(job.mesh, closed);
  if (config.select == Selection::kAuto) config.select = closed ? Selection::kTop : Selection::kAll;
  notes.remarks.push_back(fmt::format("{}: {}, with {} up", config.file->string(),
                                      closed                      ? "a closed mesh"
                                      : job.mesh.face_count() > 0 ? "a sheet"
                                                                  : "a point cloud",
                                      name_in(kAxisNames, config.up)));
}

std::vector<bool> moving_faces(const Job& job) {
  const Mesh& mesh = job.mesh;
  const MeshConfig& config = job.config.mesh;
  std::vector<bool> moving(mesh.face_count(), config.select == Selection::kAll);
  if (config.select == Selection::kAll) return moving;
  if (config.select == Selection::kTop) {
    moving = upward_faces(mesh, *config.up, is_closed(mesh));
  } else if (const auto group = mesh.groups.find(config.group); group != mesh.groups.end()) {
    for (const Index face : group->second) moving[face] = true;
  } else {
    std::vector<std::string_view> names;
    names.reserve(mesh.groups.size());
    for (const auto& entry : mesh.groups) names.emplace_back(entry.first);
    throw InputError(
        job.config.file,
        fmt::format("mesh.select.group: the mesh has no group {}; {}", in_quotes(config.group),
                    names.empty() ? "it has no groups at all" : suggestion(config.group, names)));
  }
  if (std::ranges::find(moving, true) == moving.end()) {
    throw InputError(job.config.file,
                     R"(mesh.select: this selects no face; check "up", or use "all")");
  }
  return moving;
}

void refine_mesh(Job& job, std::vector<bool>& faces) {
  const double edge = *job.config.mesh.refine_edge;
  if (job.mesh.face_count() == 0) {
    throw InputError(job.config.file,
                     "mesh.refine: a point cloud has no faces to refine; remove it");
  }
  const double added = refinement_estimate(job.mesh, faces, edge);
  if (added > static_cast<double>(kMostVertices)) {
    throw InputError(
        job.config.file,
        fmt::format("mesh.refine.edge: {} would make about {:.2g} vertices, and the limit is "
                    "{}; use a longer edge",
                    edge, added, kMostVertices));
  }
  require_room(job.config, added);
  refine(job.mesh, faces, edge);
}

std::vector<Index> moving_vertices(const Job& job, const std::vector<bool>& faces) {
  const Mesh& mesh = job.mesh;
  std::vector<Index> vertices = all_indices(mesh.positions.size());
  if (job.config.mesh.select == Selection::kAll) return vertices;
  // A solid's top takes along the wall vertices that an exporter split off it.
  const std::vector<Index> same =
      job.config.mesh.select == Selection::kTop ? welded_vertices(mesh) : vertices;
  std::vector<bool> moves(vertices.size());
  for (std::size_t face = 0; face < faces.size(); ++face) {
    if (!faces[face]) continue;
    for (const Index vertex : mesh.face(face)) moves[same[vertex]] = true;
  }
  std::erase_if(vertices, [&](Index vertex) { return !moves[same[vertex]]; });
  return vertices;
}

void list_triangles(Job& job, const std::vector<bool>& faces) {
  Surface& surface = job.surface;
  std::vector<Index> point_of(job.mesh.positions.size());
  for (Index i = 0; i < surface.vertices.size(); ++i) point_of[surface.vertices[i]] = i;
  surface.triangles = triangles_of(job.mesh, faces);
  for (Triangle& t : surface.triangles) t = {point_of[t[0]], point_of[t[1]], point_of[t[2]]};
}

void order_points(Job& job, const std::vector<Index>& vertices) {
  Surface& surface = job.surface;
  std::vector<Point> points(vertices.size());
  std::ranges::transform(vertices, points.begin(), [&](Index vertex) {
    return plane_point(job.mesh.positions[vertex], surface.up) - job.problem.scales.origin;
  });
  const bool adds = job.config.field.mode == Mode::kAdd;
  surface.vertices.reserve(points.size());
  surface.base.reserve(points.size());
  job.problem.points.reserve(points.size());
  for (const Index k : tile_order(points)) {
    surface.vertices.push_back(vertices[k]);
    surface.base.push_back(adds ? job.mesh.positions[vertices[k]][component(surface.up)] : 0);
    job.problem.points.push_back(points[k]);
  }
}

void measure(Job& job) {
  Surface& surface = job.surface;
  const std::vector<Point>& points = job.problem.points;
  for (const Triangle& t : surface.triangles) {
    surface.area += std::abs(twice_area(points, t)) / 2;
  }
  const Box box = bounding_box(points);
  auto cells = static_cast<double>(surface.triangles.size()) / 2;
  if (const auto& grid = job.config.mesh.grid; surface.is_deferred) {
    cells = static_cast<double>((grid->columns - 1) * (grid->rows - 1));
    surface.area = box.size().x * box.size().y;
  }
  const double side = box.longer_side();
  if (!is_finite(side * side)) {
    throw InputError(job.config.file,
                     "mesh: its coordinates are too large to square; scale it down");
  }
  if (side == 0 || (cells > 0 && surface.area <= 1e-12 * side * side)) {
    throw InputError(
        job.config.file,
        fmt::format("mesh: it has no extent when seen along {}; check the mesh, or set "
                    "mesh.up to another axis",
                    name_in(kAxisNames, surface.up)));
  }
  if (cells == 0) {
    cells = static_cast<double>(points.size());
    surface.area = std::max(box.size().x * box.size().y, side * side / cells);
  }
  surface.spacing = std::sqrt(surface.area / cells);
}

}  // namespace

void load_surface(Job& job, std::span<const Target> targets, Purpose purpose, Notes& notes) {
  load_mesh(job, targets, purpose, notes);
  job.surface.up = *job.config.mesh.up;
  if (job.config.mesh.file && job.config.mesh.select == Selection::kAll &&
      job.config.field.mode == Mode::kReplace && is_closed(job.mesh)) {
    notes.warnings.emplace_back(
        R"(field.mode "replace" on all of a closed mesh leaves it no thickness; set mesh.select to "top")");
  }
  if (job.config.mesh.file)
    require_room(job.config,
                 static_cast<double>(job.mesh.positions.size()) / 2);  // the rest is taken
  std::vector<bool> faces = moving_faces(job);
  if (job.config.mesh.refine_edge) refine_mesh(job, faces);
  for (const Vec3& position : job.mesh.positions) {
    job.surface.box.include(plane_point(position, job.surface.up));
  }
  job.problem.scales.origin = job.surface.box.middle();
  job.problem.scales.length = job.surface.box.longer_side();
  order_points(job, moving_vertices(job, faces));
  list_triangles(job, faces);
  measure(job);
}

void release_grid(Job& job) {
  if (!job.surface.is_deferred) return;
  job.mesh = Mesh();
  job.surface.base = std::vector<double>();
}

void restore_grid(Job& job) {
  if (!std::exchange(job.surface.is_deferred, false)) return;
  job.mesh = make_grid(*job.config.mesh.grid, job.surface.up);
  job.surface.base.resize(job.surface.vertices.size());
  list_triangles(job, std::vector(job.mesh.face_count(), true));
}

}  // namespace bumpfit
