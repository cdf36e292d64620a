#include "core/setup/mesh_layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/text.hpp"
#include "core/field/tile_tree.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/setup/steps.hpp"
#include "core/setup/wrap.hpp"

namespace bumpfit {
namespace {

Spec with_implied_mesh(Spec spec) {
  for (const LossSpec& loss : spec.losses) {
    const std::optional<ImpliedMesh> implied = loss.settings->implied_mesh(loss.target);
    if (!implied) continue;
    MeshSpec& keys = spec.mesh;
    keys.grid = implied->grid;
    if (!keys.up) keys.up = implied->up;
    if (implied->grid) return spec;
    keys.file = loss.target;
    keys.decimal_mark = loss.settings->input_options().decimal_mark;
    // Adding to the flattened target is the same as replacing its heights.
    spec.field.mode = Mode::kReplace;
    return spec;
  }
  spec.fail(R"(mesh: none is given, and no height target implies one; add "mesh": {"file": )"
            R"("plate.obj"} or {"grid": {"size": [100, 100], "vertices": [257, 257]}})");
}

Mesh grid_mesh(const Spec& spec, Purpose purpose) {
  const MeshSpec& keys = spec.mesh;
  require_room(spec, purpose, static_cast<double>(keys.grid->columns * keys.grid->rows),
               keys.grid->size);
  if (keys.wrap == WrapKind::kCylinder)
    spec.fail(R"(mesh.wrap: a grid is flat, and has no wall for "cylinder")");
  const bool needs_faces = keys.grid->is_disc || keys.refine_edge || keys.wrap ||
                           keys.select != Selection::kAll || spec.exports.solid ||
                           !std::ranges::all_of(spec.losses, &LossSpec::has_heights);
  return make_grid(*keys.grid, *keys.up, needs_faces);
}

std::vector<bool> faces_of_groups(const Spec& spec, const Mesh& mesh) {
  std::vector<bool> faces(mesh.face_count(), spec.mesh.groups.empty());
  for (const std::string& name : spec.mesh.groups) {
    const auto group = mesh.groups.find(name);
    if (group == mesh.groups.end()) {
      const std::vector<std::string_view> names =
          mapped(mesh.groups, [](const auto& entry) { return std::string_view(entry.first); });
      spec.fail(fmt::format("mesh.select.group: the mesh has no group {}; {}", in_quotes(name),
                            names.empty() ? "it has no groups at all" : suggestion(name, names)));
    }
    for (const Index face : group->second) faces[face] = true;
  }
  return faces;
}

Spec with_given_mesh(Spec spec, Notes& notes) {
  MeshSpec& keys = spec.mesh;
  if (!std::holds_alternative<Mesh>(keys.file.data)) spec.fail("mesh.file: holds no mesh");
  Mesh mesh = std::get<Mesh>(std::exchange(keys.file.data, {}));

  if (keys.wrap && mesh.face_count() == 0)
    spec.fail("mesh.wrap: a point cloud has no faces to take normals from; remove it");
  // Where every vertex moves the same way, a crack does not open.
  const bool may_tear = keys.wrap || keys.select != Selection::kAll;
  const bool closed = (may_tear || !keys.up) && is_closed(mesh);
  if (may_tear && (closed || keys.weld)) {
    if (const std::size_t count = weld_cracks(mesh, keys.weld); count > 0)
      notes.remarks.push_back(
          fmt::format("{}: cracks are welded at {} of its vertices", keys.file.name, count));
  }
  const bool chooses = !keys.up || keys.select == Selection::kAuto;
  keys.chose_up = keys.chose_up || !keys.up;
  keys.chose_select = keys.chose_select || keys.select == Selection::kAuto;
  if (keys.wrap == WrapKind::kCylinder)
    keys = with_axis(keys, spec.name, mesh, faces_of_groups(spec, mesh), notes);
  if (!keys.up) keys.up = choose_up(mesh, closed);
  if (keys.select == Selection::kAuto)
    keys.select = !keys.wrap && (closed || has_underside(mesh, *keys.up)) ? Selection::kVisible
                                                                          : Selection::kAll;
  const char* kind = closed ? "a closed mesh" : mesh.face_count() > 0 ? "a sheet" : "a point cloud";
  if (chooses)
    notes.remarks.push_back(
        fmt::format("{}: {}, with {} up", keys.file.name, kind, name_in(kAxisNames, keys.up)));
  keys.file.data = std::move(mesh);
  return spec;
}

bool needs_sight(const MeshSpec& keys) {
  return keys.wrap == WrapKind::kPlane ||
         (keys.select == Selection::kVisible && keys.wrap != WrapKind::kCylinder);
}

std::vector<bool> selected_faces(const Spec& spec, const Mesh& mesh) {
  const MeshSpec& keys = spec.mesh;
  if (keys.wrap == WrapKind::kCylinder && keys.select != Selection::kGroup)
    return outer_wall(mesh, cylinder_of(keys));
  return keys.select == Selection::kAll || keys.select == Selection::kGroup
             ? faces_of_groups(spec, mesh)
             : upward_faces(mesh, *keys.up, is_closed(mesh));
}

void require_a_face(const Spec& spec, const std::vector<bool>& faces) {
  if (std::ranges::find(faces, true) != faces.end() ||
      (faces.empty() && spec.mesh.select == Selection::kAll))
    return;
  spec.fail(
      spec.mesh.wrap
          ? R"(mesh.wrap: no face of the mesh suits this chart; check "up", "axis" and "select", and that an open mesh is wound to face up)"
          : R"(mesh.select: this selects no face; check "up", or use "all")");
}

std::vector<bool> moving_faces(const Spec& spec, const Mesh& mesh) {
  std::vector<bool> faces = selected_faces(spec, mesh);
  if (needs_sight(spec.mesh)) {
    const bool closed = is_closed(mesh);
    const std::vector<bool> upward = upward_faces(mesh, *spec.mesh.up, closed);
    for (std::size_t f = 0; f < faces.size(); ++f) faces[f] = faces[f] && upward[f];
    // A selection that the config names goes by the winding in the file.
    if (closed && spec.mesh.chose_select && !spec.mesh.wrap) faces = top_faces(mesh, *spec.mesh.up);
    drop_covered(mesh, *spec.mesh.up, Cover::kWholly, faces);
  }
  require_a_face(spec, faces);
  return faces;
}

void refine_mesh(const Spec& spec, Purpose purpose, Point size, Mesh& mesh,
                 std::vector<bool>& faces) {
  const double edge = *spec.mesh.refine_edge;
  if (mesh.face_count() == 0) {
    spec.fail("mesh.refine: a point cloud has no faces to refine; remove it");
  }
  const double added = refinement_estimate(mesh, faces, edge);
  if (added > static_cast<double>(kMostVertices)) {
    spec.fail(
        fmt::format("mesh.refine.edge: {} would make about {:.2g} vertices, and the limit is "
                    "{}; use a longer edge",
                    edge, added, kMostVertices));
  }
  require_room(spec, purpose, added, size);
  refine(mesh, faces, edge);
}

std::vector<Index> moving_vertices(const Spec& spec, const Mesh& mesh,
                                   const std::vector<bool>& faces) {
  std::vector<Index> vertices = all_indices(mesh.positions.size());
  if (spec.mesh.select == Selection::kAll || spec.mesh.wrap) return vertices;
  // A solid's top takes along the wall vertices that an exporter split off it.
  const std::vector<Index> same =
      spec.mesh.select != Selection::kGroup ? welded_vertices(mesh) : vertices;
  std::vector<bool> moves(vertices.size());
  for (std::size_t face = 0; face < faces.size(); ++face) {
    if (!faces[face]) continue;
    for (const Index vertex : mesh.face(face)) moves[same[vertex]] = true;
  }
  std::erase_if(vertices, [&](Index vertex) { return !moves[same[vertex]]; });
  return vertices;
}

/// Puts the moving vertices into the order that the engines are fastest in.
void order_points(const std::vector<Index>& vertices, bool adds, MeshLayout& layout) {
  Domain& domain = layout.domain;
  const std::vector<Point> points = mapped(vertices, [&](Index vertex) {
    return plane_point(layout.mesh.positions[vertex], domain.up) - domain.box.middle();
  });
  const std::vector<Index> order = tile_order(points);
  domain.vertices = mapped(order, [&](Index k) { return vertices[k]; });
  layout.points = mapped(order, [&](Index k) { return points[k]; });
  const auto height = [&](Index v) { return layout.mesh.positions[v][component(domain.up)]; };
  if (adds) domain.base = mapped(domain.vertices, height);
}

void measure(const Spec& spec, MeshLayout& layout) {
  Domain& domain = layout.domain;
  const std::vector<Point>& points = layout.points;
  for (const Triangle& t : layout.triangles) domain.area += std::abs(twice_area(points, t)) / 2;
  const Box box = bounding_box(points);
  auto cells = static_cast<double>(layout.triangles.size()) / 2;
  if (const auto& grid = spec.mesh.grid; grid && layout.triangles.empty()) {
    cells = static_cast<double>((grid->columns - 1) * (grid->rows - 1));
    domain.area = box.size().x * box.size().y;
  }
  const double side = box.longer_side();
  if (!is_finite(side * side)) {
    spec.fail("mesh: its coordinates are too large to square; scale it down");
  }
  if (side == 0 || (cells > 0 && domain.area <= 1e-12 * side * side)) {
    spec.fail(
        fmt::format("mesh: it has no extent when seen along {}; check the mesh, or set "
                    "mesh.up to another axis",
                    name_in(kAxisNames, domain.up)));
  }
  if (cells == 0) {
    cells = static_cast<double>(points.size());
    domain.area = std::max(box.size().x * box.size().y, side * side / cells);
  }
  domain.spacing = std::sqrt(domain.area / cells);
}

}  // namespace

Spec with_chosen_mesh(Spec spec, Notes& notes) {
  if (spec.mesh.file.name.empty() && !spec.mesh.grid) spec = with_implied_mesh(std::move(spec));
  if (!spec.mesh.grid) return with_given_mesh(std::move(spec), notes);
  spec.mesh.up = spec.mesh.up.value_or(Axis::kZ);
  if (spec.mesh.select == Selection::kAuto) spec.mesh.select = Selection::kAll;
  return spec;
}

MeshLayout lay_out_mesh(const Spec& spec, decltype(Input::data) data, Purpose purpose,
                        Notes& notes) {
  MeshLayout layout;
  layout.mesh = spec.mesh.grid ? grid_mesh(spec, purpose) : std::get<Mesh>(std::move(data));
  Domain& domain = layout.domain;
  domain.up = *spec.mesh.up;
  for (const Vec3& position : layout.mesh.positions)
    domain.box.include(plane_point(position, domain.up));
  // A mesh that was read already holds half of the memory that it will cost.
  if (!spec.mesh.grid)
    require_room(spec, purpose, static_cast<double>(layout.mesh.positions.size()) / 2,
                 domain.box.size());
  domain.faces = moving_faces(spec, layout.mesh);
  require_wrap(spec, is_fit(purpose), layout.mesh, domain.faces);
  if (spec.mesh.refine_edge)
    refine_mesh(spec, purpose, domain.box.size(), layout.mesh, domain.faces);
  if (needs_sight(spec.mesh)) {
    drop_covered(layout.mesh, domain.up, Cover::kAtAMiddle, domain.faces);
    require_a_face(spec, domain.faces);
    layout.covers_nothing = !spec.mesh.wrap && domain.faces == upward_faces(layout.mesh, domain.up,
                                                                            is_closed(layout.mesh));
  }
  if (spec.mesh.wrap) {
    layout.wrap =
        std::make_shared<Wrap>(make_wrap(spec, std::move(layout.mesh), domain.faces, notes));
    const Chart& chart = layout.wrap->chart;
    layout.mesh = chart.flat;
    domain = {};
    domain.box = chart.box;
    domain.period = chart.period;
    domain.is_chart = true;
  }
  order_points(moving_vertices(spec, layout.mesh, domain.faces),
               spec.field.mode == Mode::kAdd && !spec.mesh.grid && !spec.mesh.wrap, layout);
  layout.triangles = domain.triangles(layout.mesh);
  measure(spec, layout);
  return layout;
}

}  // namespace bumpfit
