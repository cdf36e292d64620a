#include "core/design/part_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/design/shape_shares.hpp"
#include "core/design/wrap_warnings.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"

namespace bumpfit {
namespace {

void warn_of_breakthrough(const Design& design, std::span<const double> heights, Notes& notes) {
  if ((design.spec.mesh.select != Selection::kTop &&
       design.spec.mesh.select != Selection::kVisible) ||
      design.advice(&Advice::underside))
    return;
  const std::vector<bool> moves = design.domain.moves(design.vertex_count);
  double top = kInfinity;
  double rest = kInfinity;
  for (std::size_t i = 0; i < heights.size(); ++i)
    top = std::min(top, design.domain.base_at(i) + heights[i]);
  for (std::size_t i = 0; i < design.mesh.positions.size(); ++i) {
    if (!moves[i]) rest = std::min(rest, design.mesh.positions[i][component(design.domain.up)]);
  }
  if (is_finite(rest) && top < rest)
    notes.warnings.push_back(
        fmt::format("the top sinks {:.4g} below the mesh's underside, so surface.obj cuts through "
                    "itself; use a thicker slab, or raise field.offset",
                    rest - top));
}

/// It looks at the start, since a fit may have good reason to move bumps off the mesh.
void warn_of_missed_mesh(const Design& design, Notes& notes) {
  const Field& field = design.start;
  // An earlier fit seldom leaves as large a share as this beyond the rim.
  constexpr double kMissingShare = 1.0 / 3;
  const Box box = bounding_box(design.problem.points);
  const double half_width = design.problem.shape.half_width();
  const auto missed = std::ranges::count_if(field.bumps, [&](const Bump& bump) {
    Point p = bump.center - design.problem.scales.origin;
    p.x = wrapped_around(p.x, design.domain.period);
    const Point nearest{clamped(p.x, box.low.x, box.high.x), clamped(p.y, box.low.y, box.high.y)};
    return length(p - nearest) > half_width * std::max(bump.radius_u, bump.radius_v);
  });
  if (static_cast<double>(missed) <= kMissingShare * static_cast<double>(field.bumps.size()))
    return;
  notes.warnings.push_back(fmt::format(
      R"({} of {} bumps lie beside the mesh; "place": {{}} puts the design in its middle, and can also turn and scale it)",
      missed, field.bumps.size()));
}

/// Without a wrap, the field is projected straight through the part.
void warn_of_projection(const Design& design, std::span<const double> heights, Notes& notes) {
  const Domain& domain = design.domain;
  if (design.spec.mesh.grid || design.mesh.face_count() == 0) return;
  // A level top is neither steep nor hidden.
  const std::vector<double> base = mapped(
      domain.vertices, [&](Index v) { return design.mesh.positions[v][component(domain.up)]; });
  if (range_of(base).size() == 0) return;
  const std::vector<Triangle> triangles = domain.triangles(design.mesh);
  const std::vector<double> shares = shares_of_shape(design, heights, triangles);
  if (design.spec.mesh.select == Selection::kTop) {
    std::vector<bool> visible = domain.faces;
    drop_covered(design.mesh, domain.up, Cover::kAtAMiddle, visible);
    Domain seen = domain;
    seen.faces = std::move(visible);
    std::vector<Triangle> shown = seen.triangles(design.mesh);
    std::ranges::sort(shown);
    double hidden = 0;
    for (std::size_t t = 0; t < triangles.size(); ++t)
      hidden += std::ranges::binary_search(shown, triangles[t]) ? 0 : shares[t];
    if (hidden > kNoticeableShare) {
      notes.warnings.emplace_back(
          R"(the field also shapes faces that others cover, such as the inside of a wall; set mesh.select to "visible")");
    }
  }
  // A loss asks for the heights that it gets, however steep the base is.
  if (!design.spec.losses.empty() || domain.base.empty()) return;
  const Surface plain{design.problem.points, base, {}};
  double steep = 0;
  for (std::size_t t = 0; t < triangles.size(); ++t) {
    const Vec3 normal = plain.normal(triangles[t]);
    steep += length(normal) > kNoticeableDistortion * std::abs(normal[2]) ? shares[t] : 0;
  }
  if (steep <= kNoticeableShare) return;
  notes.warnings.push_back(fmt::format(
      "{:.0f}% of the field lies where the mesh is steep, and is longer and shallower there; set "
      "mesh.wrap to make it follow the surface",
      100 * steep));
}

}  // namespace

void warn_of_part(const Design& design, std::span<const double> heights, Notes& notes) {
  warn_of_missed_mesh(design, notes);
  if (design.wrap) {
    warn_of_wrap(design, heights, notes);
  } else {
    warn_of_breakthrough(design, heights, notes);
    warn_of_projection(design, heights, notes);
  }
}

}  // namespace bumpfit
